{last: a, a: 1}
