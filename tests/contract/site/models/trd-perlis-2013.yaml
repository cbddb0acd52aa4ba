applies: {ages: [18, 50]}
card: {finding: trdrisk, warn_from: 0.1}
