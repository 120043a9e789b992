import sys

from nsbench._cli.main import main

sys.exit(main())
