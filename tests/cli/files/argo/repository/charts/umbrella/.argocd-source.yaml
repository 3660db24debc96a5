helm: {parameters: [{name: web.override, value: folder}]}
