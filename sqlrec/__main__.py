from sqlrec.cli import main

main()
