from gestkit.cli import main

main()
