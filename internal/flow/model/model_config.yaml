roles:
  default:
    provider: anthropic
    model: claude-sonnet-5
    price: { input: 2, output: 10 }
