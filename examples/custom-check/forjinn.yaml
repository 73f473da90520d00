host: demo
plugins: [our_checks.py]
