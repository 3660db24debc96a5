{global: {zone: a}, web: {nested: {b: umbrella}}}
