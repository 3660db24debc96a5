{top: prod, shown: {prod: prod, east: prod}}
