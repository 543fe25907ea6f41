"""For `torchrun -m colpo.export train …`."""

import sys

from colpo.export.cli import main

sys.exit(main())
