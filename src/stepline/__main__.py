"""`python -m stepline`."""

from stepline.cli import main

main()
