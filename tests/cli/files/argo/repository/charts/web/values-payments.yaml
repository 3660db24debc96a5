stage: payments
