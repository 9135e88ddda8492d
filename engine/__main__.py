"""`python -m engine`"""

from .cli.main import main

main()
