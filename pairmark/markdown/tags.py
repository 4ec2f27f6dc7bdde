"""Finding the tags in rendered HTML."""

import re

TAG = re.compile("<[^>]*>")
