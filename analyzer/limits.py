"""Every limit that can change a result or refuse input.

`docs/limits.md` has a row for each, and a test holds its figures equal to these. Every command loads this module, so
it imports nothing.
"""

MEGABYTE = 2**20

# Sources

FILE_BYTES = 5 * MEGABYTE
"""Size of a Python file, or of a configuration file that it loads. Past it, the file is not read."""
SQL_FILE_BYTES = 10 * MEGABYTE
"""Size of an SQL file. Past it, the file is not read, so a large database dump is never loaded."""
NOTEBOOK_BYTES = 50 * MEGABYTE
"""Size of a Jupyter notebook, with its outputs. Past it, the file is not read."""
SEARCHED_FILE_BYTES = 20 * MEGABYTE
"""Size of a file that is searched for mentions. Past it, the file is taken for data and not searched."""
MENTION_CONTEXT = 2000
"""Text on each side of a mention that decides how it stands. Past it, a bracket or keyword is not seen."""
PYTHON_NESTING = 200
"""Nesting of blocks, expressions and chained calls in Python. Past it, the file is not read."""
OPERATOR_CHANGES = 32
"""Changes of operator in one chain, such as `a + b - c`. Past it, the chain's value is unknown."""
QUOTED_ANNOTATION_LENGTH = 400
"""Length of a type annotation in quotes. Past it, it is taken as plain text."""
RULE_NAMES = 1000
"""Names that one `call` in a rule may stand for. Past it, the rule file is refused."""
BASE_URL_SEGMENTS = 3
"""Path segments that an unknown base URL may add in front of an HTTP call's path. Past it, the call is not linked to
that route."""
CACHE_MEGABYTES = 500
"""Size of the cache, unless `DFG_CACHE_MB` gives another. Past it, the entries used longest ago are dropped."""

# Settings and deployment files

DOCUMENT_LENGTH = 500_000
"""Length of a YAML, JSON, TOML, INI or `.env` file. Past it, its settings are unknown."""
DOCUMENT_VALUES = 50_000
"""Values in such a file, with YAML aliases expanded. Past it, its settings are unknown."""
DEPLOYMENT_STEPS = 500_000
"""Steps to work out one Terraform root module or one Helm template. Past it, its settings are unknown."""
DOCUMENT_NESTING = 40
"""Nesting in such a file. Past it, its settings are unknown."""
SETTING_LENGTH = 2000
"""Length of a setting that is filled in from others. Past it, the setting is unknown."""
SETTING_PLACEHOLDERS = 12
"""Placeholders filled in one CloudFormation or Serverless value. Past it, the setting is unknown."""

# SQL

SQL_STATEMENT_LENGTH = 2_000_000
"""Length of one statement, without its comments, literals and rows of constants. Past it, the rest gives `db:?`."""
SQL_NESTING = 200
"""Nesting of parentheses. Past it, what lies deeper gives `db:?`."""
SQL_PARSER_LENGTH = 100_000
"""Length of a statement that sqlglot parses. Past it, the token reader finds its tables."""
SQL_PARSER_NESTING = 24
"""Nesting of parentheses and `CASE` that sqlglot parses. Past it, the token reader finds the tables."""
SQL_PARSER_NODES = 10
"""Nodes that sqlglot may build for each token, discarded ones included. Past it, the token reader finds the tables."""
SQL_QUOTING = 8
"""Nesting of SQL in strings inside other SQL. Past it, what lies deeper gives `db:?`."""
SQL_LOOKAHEAD = 500
"""Words searched for the keyword that confirms a statement inside another, such as the `SET` of an `UPDATE`. Past
it, no statement starts there."""
SQL_RECOGNITION_LENGTH = 20_000
"""Length of text that is examined to tell SQL from prose. Past it, only the start decides."""
DYNAMIC_SQL_LENGTH = 100_000
"""Length of a statement that a script builds from strings. Past it, the text is unknown."""
DYNAMIC_SQL_NESTING = 8
"""Nesting of `CONCAT`, `FORMAT` and parentheses in such a statement. Past it, that part is unknown."""
TEMPLATE_VARIANTS = 100
"""Runs of a Jinja template that cover its branches. Past it, the branches are read one after the other, as one text; a
dbt file is listed as unread."""
TEMPLATE_RUN_STEPS = 1_000_000
"""Steps of all those runs together. Past it, likewise."""
TEMPLATE_LENGTH = 2_000_000
"""Length of a Jinja template, or of a text or list that it builds. Past it, likewise."""
TEMPLATE_CALLS = 40
"""Macros that call each other. Past it, the call gives unknown text."""
MANIFEST_BYTES = 200 * MEGABYTE
"""Size of a dbt `manifest.json`. Past it, it is not read."""
SQL_REPEATS = 100
"""Statements in one SQL file that do the same to the same tables. Past it, the others are not listed, so that a dump
does not swamp the scan."""

# Following names

STEPS_PER_FUNCTION = 40_000
"""Steps for one function, with the calls that it follows. Past it, its further calls are not followed with their
arguments."""
CALL_DEPTH = 24
"""Calls deep that arguments are followed, unless they are just passed on. Past it, the call is not followed with its
arguments."""
RECURSION_DEPTH = 3
"""Times that arguments are followed through the same function. Past it, the call is not followed with its arguments."""
STEPS_IN_CYCLES = 3000
"""Steps that one call may spend in functions that call each other. Past it, the further calls of those functions are
not followed with their arguments."""
SHORT_FUNCTION_STEPS = 25
"""Steps in a function that is evaluated again only to tell more about objects. Past it, the caller gets the result
that holds for any arguments."""
IMPORT_TIME_CALL_DEPTH = 3
"""Long functions deep that a module's top level is followed for the values of its variables. Past it, the call's result
is unknown."""
CYCLE_ROUNDS = 4
"""Times that functions which call each other are evaluated again. Past it, flows found in the last round do not reach
the callers."""
STEPS_PER_TRIED_METHOD = 6000
"""Steps spent on trying one method on the objects that the code constructs. Past it, the other objects are not
tried."""
OPERAND_COMBINATIONS = 16
"""Pairs of library objects that one operator is applied to, as in `a & b` on queries. Past it, each object is still
used once, but not with every other."""
TRIED_OBJECTS = 256
"""Objects of one class that a method is tried on, when no caller passes a known one. Past it, those that were given a
name or another known value go first, and the rest are not tried."""
IMPORT_TIME_SHORT_LINES = 15
"""Lines of a function that does not count as long for `IMPORT_TIME_CALL_DEPTH`. Past it, it counts."""
CALLS_WITHOUT_GAIN = 3
"""Calls that a partly known name passes through with nothing added. Past it, the rest of the name becomes `*`."""
CALLS_WITHOUT_NAME = 8
"""Calls that a wholly unknown name passes through with nothing added. Past it, the name becomes `?`."""
ANCHORS = 3
"""Methods on the way that a flow named by an object may be listed in. Past it, the flow is listed in an outer
caller."""
PENDING_FLOWS = 1024
"""Flows of one function whose names wait for its callers. Past it, their names become `?`."""
PENDING_KEYS = 48
"""Redis keys and URLs among them that the function only passes on. Past it, their unknown parts become `*`."""
OVERRIDES = 12
"""Subclasses that override one attribute or method, where the object's class is not known. Past it, only the base
class's own is followed."""
PROTOCOL_IMPLEMENTATIONS = 6
"""Classes that fit a `Protocol`, where the object's class is not known. Past it, none is followed."""
UNEXPLAINED_NAMES = 4
"""Names that one line may have for objects that no call is seen to reach it with. Past it, they are not listed."""
FACTORY_CALL_DEPTH = 2
"""Calls deep that helpers which fill a new SQLAlchemy row are looked for. Past it, adding the row does not write what
they attach."""
FACTORY_NAMESAKES = 3
"""Functions that share the name of such a helper. Past it, none of them is taken for it."""
ASSIGNMENTS = 32
"""Methods, callers or other places that assign one attribute. Past it, what the others assign is unknown."""
CLOSURE_NESTING = 3
"""Nested functions deep that one captures the next. Past it, the innermost is unknown."""
WRAPPER_NESTING = 5
"""Decorators and `partial`s around a function that a route or task names. Past it, the function is not marked as that
entry."""
ALTERNATIVES = 1024
"""Values that one variable may have. Past it, the variable is unknown."""
VAGUE_OBJECTS = 8
"""Objects among them that were constructed without any text. Past it, only their classes are kept."""
VAGUE_CLASSES = 20
"""Classes that are kept in that way. Past it, the objects are unknown."""
JOINED_VALUES = 8
"""Alternative lists, dictionaries or strings that are merged part by part. Past it, they stay separate alternatives."""
COLLECTION_ITEMS = 4096
"""Items of a list or dictionary. Past it, their order is forgotten, and further items are unknown."""
COLLECTION_NESTING = 8
"""Nesting of lists and dictionaries that are built from variables. Past it, the inner one is unknown."""
RETURNED_COLLECTIONS = 5000
"""Lists and dictionaries inside what a function returns, each counted wherever it occurs. Past it, the result is
unknown."""
NESTED_OBJECTS = 24
"""Objects inside an argument of a constructor. Past it, only the argument's class is kept."""
ATTRIBUTE_CHAIN = 3
"""Attributes in a chain such as `a.b.c` on an object of unknown type. Past it, only the last are remembered."""
LOOP_TURNS = 256
"""Turns of nested loops over literals that are followed one by one. Past it, they are followed together."""
PARTLY_KNOWN_LOOP_TURNS = 16
"""The same in a function, for a partly known list of tuples, dictionaries or classes. Past it, they are merged."""
RANGE_LENGTH = 16
"""Numbers in a `range` that are put into names one by one. Past it, the number becomes `*`."""
RANGE_END = 10_000
"""Size of those numbers. Past it, the number becomes `*`."""
STRING_LENGTH = 1_000_000
"""Length of a string that the code builds. Past it, the string is unknown."""
STRING_PARTS = 2000
"""Known and unknown parts of such a string. Past it, the string is unknown."""
STRING_DEPTH = 10
"""Strings that lie in each other's alternatives. Past it, that part of the string is unknown."""
STRING_PIECES = 512
"""Pieces that `join` joins or `split` gives. Past it, the rest are unknown."""
SPELLINGS = 2048
"""Strings that one name or statement may be. Past it, the rest become `?`."""
SQL_TEXTS = 8
"""Strings that one statement may be, and that are all read. Past it, one is read only if it has three words in a row
that no earlier one had. With `--columns`, all are still read."""
STRING_COMBINATIONS = 64
"""Combinations of the alternatives in one string. Past it, each alternative is still used once, but not with every
other."""
CORRELATED_BRANCHES = 3
"""`if` statements whose choices are kept together in one string. Past it, the choices of different branches are
mixed."""
REGEX_TEXT_LENGTH = 200
"""Length of the text that a scanned regular expression is applied to. Past it, the result is unknown."""
REGEX_REPEATS = 4
"""Repetitions (`*`, `+`, `{n}`) in such an expression. Past it, the result is unknown."""
GLOB_MATCHES = 256
"""Files that one `glob` in the code matches. Past it, the rest are unknown."""
ROUTER_PREFIXES = 64
"""Prefixes that one router or URL module is served under. Past it, its routes are not listed under the others."""
SETTINGS_MODEL_NESTING = 3
"""Nesting of models in a settings class. Past it, the deeper ones are not read from the environment."""
SETTINGS_ENTRIES = 500
"""Keys or items at one level of a configuration file that the code loads. Past it, the rest are unknown."""
LUA_LOCALS = 3
"""Variables that a key is followed through in a Redis script. Past it, the key is unknown."""
COMPARED_PATTERNS = 64
"""Names with `*` on one line that are compared, to drop those that another covers. Past it, all are listed."""
TABLES_OF_QUERY_RUNNER = 6
"""Tables listed on a line that runs the queries of many callers, such as a paginator's. Past it, the flows are listed
in the callers."""

# Time and memory

PARSE_SECONDS = 120
"""Processor time for parsing one Python file. Past it, the file is not read."""
PARSE_MEGABYTES = 1300
"""Memory for parsing one Python file. Past it, the file is not read."""
FILE_ANALYSIS_SECONDS = 600
"""Processor time for analysing one Python or SQL file. Past it, the repository is analysed again without the file."""
REPOSITORY_SECONDS = 1800
"""Processor time for analysing one repository. Past it, all its files are listed as unread. Other repositories keep
their flows."""
REPOSITORY_SECONDS_PER_MEGABYTE = 300
"""Processor time added to that for each MB of source."""
REPOSITORY_MEGABYTES = 2500
"""Memory for analysing one repository. Past it, the repository is analysed again without the file that asked for
more."""
REPOSITORY_MEGABYTES_PER_MEGABYTE = 200
"""Memory added to that for each MB of source."""
WALL_TIME_FACTOR = 20
"""Time on the clock, as a multiple of the processor time allowed. Past it, the work is stopped, and tried once more."""
FILES_GIVEN_UP = 10
"""Files that one repository is analysed again without. Past it, all its files are listed as unread."""

# Logs

LOG_RECORD_BYTES = 32 * MEGABYTE
"""Size of one log record. Past it, it is skipped, and counted in the summary."""
LOG_FLOWS = 200_000
"""Different flows in one log. Past it, further ones are counted under `app:?`, and the log is marked as partial."""
LOG_ATTEMPTS = 20_000
"""Different failed or redirected accesses in one log. Past it, further ones are left out, and the log is marked as
partial."""
LOG_NAME_LENGTH = 512
"""Length of a name in a log. Past it, the rest becomes a wildcard."""
LOG_SEGMENT_VARIETY = 200
"""Different segments after one prefix of a Redis key or URL. Past it, they are taken as ids, and become `*`."""
LOG_SEGMENTS = 200_000
"""Segments of keys and URLs that are remembered in all. Past it, new prefixes are no longer checked for ids in that
way."""
JSON_RETRIES = 100
"""Attempts to find the next JSON record on a damaged line. Past it, the rest of the line is skipped."""
POSTGRES_PREFIX_LENGTH = 1024
"""Length of the prefix of a PostgreSQL log line. Past it, the line does not start a record."""
SESSION_NAMES = 5000
"""Prepared statements, and temporary tables, of one logged session. Past it, the oldest are forgotten."""
ARCHIVE_DEPTH = 4
"""Zip and tar archives inside each other. Past it, the file is refused."""
ENVELOPE_DEPTH = 6
"""Envelopes round one line of a log. Past it, the rest stay on."""
ENVELOPE_SOURCES = 20_000
"""Sources, such as containers, in one log file. Past it, the lines of further ones are skipped and counted."""
SCHEDULER_SECONDS = 30
"""Time to wait for a Dask scheduler, and then for its first worker. Past it, the command stops with an error."""
CLUSTER_SECONDS = 60
"""Time to wait for an answer from Elasticsearch or OpenSearch. Past it, the command stops with an error."""
REDIS_TRANSACTION_COMMANDS = 1000
"""Commands of one transaction in `MONITOR` output. Past it, the rest are read as single commands."""
REDIS_WAITING_COMMANDS = 20_000
"""Commands of one captured connection that wait for a reply or for `EXEC`. Past it, they are recorded without it."""
REDIS_CONNECTIONS = 10_000
"""Connections that are followed at once in a capture. Past it, the one used longest ago is closed."""
REDIS_LINE_BYTES = 65_536
"""Size of one line of the Redis protocol. Past it, it is taken as damage."""
REDIS_VALUE_BYTES = 512 * MEGABYTE
"""Size of one value in the Redis protocol. Past it, it is taken as damage."""
REDIS_NESTING = 64
"""Nesting of one reply in the Redis protocol. Past it, it is taken as damage."""
TCP_HELD_SEGMENTS = 256
"""TCP segments that wait for a missing one. Past it, the missing one counts as lost."""
TASK_MESSAGE_BYTES = MEGABYTE
"""Size to which a compressed task message is unpacked. Past it, the task's name is sought in the start alone."""
TASK_MESSAGE_OPCODES = 10_000
"""Instructions of a pickled task message that are searched. Past it, the task's name is sought in the start alone."""

# Installed packages

PACKAGE_WRAPPER_BYTES = 150_000
"""Size of an installed module, with what it imports from its package, that leads to a library that moves data. Past it,
only the modules that import such a library themselves are read."""
PACKAGE_HELPER_BYTES = 8000
"""Size of any other module that a package that is read imports. Past it, the module is not read."""
PACKAGE_CLIENT_BYTES = 400_000
"""Size of an installed module that is read because it spells out HTTP requests. Past it, the module is not read."""
PACKAGE_CLIENT_MODULES = 10
"""Modules of its own package, among those that an installed module imports, that are searched for such requests."""
PACKAGE_SMALL_BYTES = 24_000
"""Size of installed code that is read although it leads to no such library. Past it, the module is not read."""

# Templates

TEMPLATE_STEPS = 50_000
"""Variables and includes that are read for one template, with all that it includes and extends. Past it, the rest
give no flows."""
TEMPLATE_ATTRIBUTES = 50
"""Attributes in a row, as in `order.customer.city`. Past it, the further ones give no flows."""
TEMPLATE_DEPTH = 30
"""Templates that include or extend each other in a row. Past it, the deeper ones give no flows."""

# Reports and drawings

FLOW_ENTRIES = 5
"""Entries that one flow carries. Past it, the nearest are kept. `dfg impact` finds the rest in the call graph."""
HISTORY_VALUES = 20
"""Values of one detail that a history keeps for a flow. Past it, the first in alphabetical order are kept. Those
that matching needs are all kept."""
SHARE_DAYS = 10
"""Latest days of a flow for which a runtime file keeps each log's share of the count. Past it, the higher of two counts
that share a log stands."""
SHARE_LOGS = 24
"""Logs of one day whose shares are kept. Past it, the higher of two counts that share a log stands."""
IMPACT_ENTRIES = 100
"""Routes, tasks and commands that `dfg impact` finds for one function. Past it, the nearest are listed."""
IMPACT_CALLERS = 5000
"""Callers that it searches for them. Past it, the nearest are listed."""
TRACED_EXPRESSIONS = 300
"""Expressions that `dfg who --why` follows back from one line. Past it, a part of a name is not traced."""
SARIF_RELATED_LOCATIONS = 999
"""Related locations of a SARIF result (GitHub takes 1,000 locations). Past it, the rest are only in its message."""
SVG_ARROWS = 300
"""Arrows in an SVG drawing. Past it, the drawing is folded, and says so."""
MERMAID_ARROWS = 480
"""Arrows in a Mermaid diagram (GitHub draws at most 500). Past it, the diagram is folded, and says so."""
MERMAID_LENGTH = 48_000
"""Length of a Mermaid diagram (GitHub draws at most 50,000 characters). Past it, the diagram is folded, and says so."""
SEQUENCE_HOPS = 100
"""Hand-offs in a sequence diagram. Past it, the first are drawn, and the diagram says so."""
