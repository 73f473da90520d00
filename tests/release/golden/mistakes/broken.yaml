hots: demo
jobs: many
judge: {openai: {}}
