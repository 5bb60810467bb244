"""MariaDB takes MySQL's SQL, with its own name for a collation and its own regular expressions."""

from agentgraph_lab.sources.dialects.mysql import translation
from agentgraph_lab.sources.dialects.mysql_text import TextRewrites

TRANSLATION = translation(TextRewrites("utf8mb4_nopad_bin", group_mark="\\"))
