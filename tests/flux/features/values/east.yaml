shown: {east: east}
