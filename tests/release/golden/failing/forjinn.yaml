host: demo
