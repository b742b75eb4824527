import subprocess
import sys

from ._command import find_binary

sys.exit(subprocess.call([find_binary(), *sys.argv[1:]]))
