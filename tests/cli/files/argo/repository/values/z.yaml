{last: z, z: 1}
