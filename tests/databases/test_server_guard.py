"""Nothing here is sent to a server."""

import pytest

from agentgraph_lab.errors import QueryRefused
from agentgraph_lab.sources.guard import check_read

TABLES = frozenset({"orders", "a/b.csv"})
REFUSED = {
    "postgres": [
        "SELECT pg_sleep(1)",
        "SELECT pg_catalog . PG_SLEEP /* */ (1)",
        'SELECT "pg_sleep"(1)',
        r'SELECT U&"pg\005fsleep"(1)',
        "SELECT (1::float8).pg_sleep",
        "SELECT f.pg_read_file FROM unnest(ARRAY['x']) f",
        "SELECT set_config('statement_timeout', '0', false)",
        "SELECT pg_terminate_backend(0)",
        "SELECT pg_advisory_lock(1)",
        "SELECT * FROM pg_ls_dir('.')",
        "SELECT lo_export(1, 'x')",
        "SELECT * FROM dblink('c', 'SELECT 1') AS t(a int)",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT ts_stat('SELECT 1')",
        "SELECT * FROM orders FOR NO KEY UPDATE",
        "SELECT * INTO copy FROM orders",
        "SELECT * FROM pg_authid",
        "SELECT * FROM pg_catalog.pg_stat_activity",
        "SELECT * FROM information_schema.user_mapping_options",
        r"SELECT '\', pg_sleep(1) --'",
        r"SELECT E'\'', pg_sleep(1) --'",
        "SELECT E'a'\n'\\'', pg_sleep(1) --'",
        "SELECT $a$ ' $a$, pg_sleep(1) --'",
        "SELECT 1 AS a$b$, pg_sleep(1) AS c$b$",
        "SELECT 1 /* /* */ ' */, pg_sleep(1) --'",
        "SELECT 1 --\r, pg_sleep(1)",
        "DO $$ BEGIN END $$",
        "LISTEN a",
        "LOCK orders",
        "SELECT 1; SELECT 2",
    ],
    "mysql": [
        "SELECT * FROM orders INTO OUTFILE 'x'",
        "SELECT 1e0INTO DUMPFILE 'x'",
        "SELECT 1.e0INTO DUMPFILE 'x'",
        "SELECT 1.5INTO DUMPFILE 'x'",
        "SELECT LOAD_FILE('x')",
        "SELECT `sleep` (1)",
        "SELECT BENCHMARK(9, 1)",
        "SELECT GET_LOCK('a', 1)",
        "SELECT 1 /*! , SLEEP(1) */",
        "SELECT 1 /*M!100000 , SLEEP(1) */",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
        "SELECT @a := 1",
        "SELECT @@datadir",
        "SELECT * FROM orders LOCK IN SHARE MODE",
        "SELECT * FROM orders FOR UPDATE",
        "SELECT NEXT VALUE FOR s",
        "SELECT * FROM orders PROCEDURE ANALYSE()",
        "SELECT * FROM mysql.user",
        "SELECT * FROM information_schema.processlist",
        "SELECT 1--SLEEP(1)",
        r"SELECT '\'', SLEEP(1) #'",
        "SELECT 1 #\r'\n, SLEEP(1) #'",
        "SELECT 1 /* /* */, SLEEP(1) # */",
        "SET STATEMENT max_statement_time = 0 FOR SELECT 1",
        "HANDLER orders OPEN",
        "DO 1",
        "DESCRIBE orders",
    ],
    "spark": [
        "SELECT TRANSFORM(id) USING 'cat' AS (a) FROM orders",
        "FROM orders MAP id USING 'cat'",
        "SELECT reflect('java.lang.Math', 'abs', 1)",
        "SELECT `java_method`('java.lang.Math', 'abs', 1)",
        "SELECT try_reflect\u3000('java.lang.Math', 'abs', 1)",
        "SELECT * FROM parquet.`orders`",
        "SELECT * FROM text.`/tmp/x`",
        "SELECT * FROM any_format.`x`",
        "SELECT * FROM IDENTIFIER('orders')",
        "SELECT '${env:HOME}'",
        r"SELECT r'\', reflect('a', 'b') --'",
        "SELECT 1 --\\\n'\n, reflect('a', 'b') --'",
        "CACHE TABLE orders",
        "EXECUTE IMMEDIATE 'SELECT 1'",
        "FROM orders INSERT INTO orders SELECT *",
        "ADD JAR x",
    ],
}
ALLOWED = {
    "postgres": [
        "SELECT o.lo_revenue, o.pg_rating, pg_typeof(id) FROM public.orders o",
        "SELECT 'pg_sleep(1); DROP', $$ it's; $$ /* pg_sleep(1) */ FROM orders;",
        "SELECT substring(a FROM 1 FOR 2), tags @> ARRAY[1] FROM orders",
        "SELECT * FROM orders, LATERAL jsonb_array_elements(lines), generate_series(1, 2)",
        'SELECT * FROM "a/b.csv"',
        "(SELECT 1) UNION (SELECT 2)",
    ],
    "mysql": [
        "SELECT sleep, `into`, pinto, 'a@b /*! INTO' FROM orders # INTO OUTFILE",
        'SELECT "it\'s; @a", benchmark FROM orders',
        "SELECT table_name FROM information_schema.tables",
    ],
    "spark": [
        "SELECT transform(tags, t -> t + 1) FROM shop.orders JOIN orders USING (id)",
        "SELECT /*+ BROADCAST(o) */ * FROM orders o LATERAL VIEW posexplode(tags) t AS p, v",
        r"SELECT '$\{a}' FROM orders",
    ],
}


@pytest.mark.parametrize("dialect", REFUSED)
def test_what_a_read_only_transaction_permits_is_refused(dialect):
    for sql in REFUSED[dialect]:
        with pytest.raises(QueryRefused):
            check_read(sql, dialect, TABLES)
            pytest.fail(sql)


@pytest.mark.parametrize("dialect", ALLOWED)
def test_reads_that_only_look_like_those_pass(dialect):
    for sql in ALLOWED[dialect]:
        assert check_read(sql, dialect, TABLES).key in ("select", "union")
