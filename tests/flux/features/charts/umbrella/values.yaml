{hooked: {enabled: false}, front: {shown: {umbrella: umbrella}}}
