{top: default, shown: {default: default}}
