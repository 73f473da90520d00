from forjinn_spec.cli import main

main()
