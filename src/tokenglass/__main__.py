from tokenglass.cli import main

main()
