"""Small dbt projects, each scanned whole."""

import json

import pytest

from tests.helpers import dfg, git_repository, reading, scan, write_files

PROJECT = "name: farm\nprofile: farm\n"
POSTGRES = "farm:\n  outputs:\n    prod: {type: postgres, dbname: barn, schema: core, password: hunter2}\n"


def project(folder, files):
    return write_files(folder / "farm", {"dbt_project.yml": PROJECT, "profiles.yml": POSTGRES} | files)


def scanned(folder, files):
    return scan(project(folder, files), "--jobs", 1, env={"DFG_DEBUG": "1"})


def flows(folder, files):
    """Each flow as `FILE > table` or `FILE < table`."""
    found = set()
    for source, label, target, *_ in scanned(folder, files).rows:
        name = label.rpartition(":")[0].rpartition("/")[2]
        found.add(f"{name} < {source[3:]}" if source.startswith("db:") else f"{name} > {target[3:]}")
    return found


def test_configuration_applies_in_dbts_order(tmp_path):
    files = {
        "dbt_project.yml": PROJECT
        + "model-paths: [sql]\nmodels: {+schema: all, farm: {schema: {schema: deep, c: {+alias: cc}}}}",
        "sql/a.sql": "select 1",
        "sql/schema/b.sql": "select 1",
        "sql/schema/c.sql": "select 1",
        "sql/schema/d.sql": "select 1",
        "sql/schema/e.sql": "{{ config({'schema': 'own'}) }} select 1",
        "sql/x.yaml": "models:\n- {name: d, config: {schema: yml}}\n- {name: e, config: {schema: yml, alias: ee}}",
    }
    assert flows(tmp_path, files) == {
        "a.sql > core_all.a",
        "b.sql > core_deep.b",
        "c.sql > core_deep.cc",
        "d.sql > core_yml.d",
        "e.sql > core_own.ee",
    }


def test_the_target_nearest_production_names_a_table_and_the_others_are_also(tmp_path):
    profiles = """
        farm:
          target: dev
          outputs:
            dev: {type: bigquery, project: farm-dev, dataset: mine}
            ci: {type: bigquery, project: farm-ci, dataset: pr}
            live: {type: bigquery, project: "{{ env_var('P', 'farm-live') }}", dataset: core}
        """
    files = {"profiles.yml": "", "deploy/profiles.yml": profiles, "models/a.sql": "select 1"}
    [row] = scanned(tmp_path, files).rows
    assert (row[2], row[4]) == ("db:farm-live.core.a", "rule: dbt.model, also: db:farm-dev.mine.a")
    assert flows(tmp_path, files | {"dfg.toml": 'dbt_target = "ci"'}) == {"a.sql > farm-ci.pr.a"}
    result = dfg("scan", project(tmp_path, files | {"dfg.toml": 'dbt_target = "qa"'}))
    assert (result.exit_code, "has only dev, ci, live" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("profile", "config", "names"),
    [
        ("", "", ["a", "*_x.b"]),
        ("", 'dbt_schema = "dw"', ["dw.a", "dw_x.b"]),
        (POSTGRES.replace("core", "\"{{ env_var('DW') }}\""), "", ["${DW}.a", "${DW}_x.b"]),
        (POSTGRES.replace("core", "\"{{ env_var('DW') }}\""), "settings = { DW = 'dw' }", ["dw.a", "dw_x.b"]),
    ],
)
def test_a_schema_that_the_repository_does_not_say(tmp_path, profile, config, names):
    files = {"models/a.sql": "select 1", "models/b.sql": "{{ config(schema='x') }} select 1"}
    found = flows(tmp_path, files | {"profiles.yml": profile, "dfg.toml": config})
    assert found == {f"a.sql > {names[0]}", f"b.sql > {names[1]}"}


def test_the_projects_own_naming_macros_count_even_without_a_profile(tmp_path):
    macros = """
        {% macro generate_schema_name(custom, node) %}
          {% if target.name in ['dev', 'ci'] %} {{ target.schema }}
          {% elif node.resource_type == 'seed' %} lookups
          {% else %} {{ custom or node.fqn[1] }} {% endif %}
        {% endmacro %}
        {% macro generate_alias_name(custom=none, node=none) %}{{ node.name.split('__') | last }}{% endmacro %}
        """
    files = {"macros/n.sql": macros, "models/herd/herd__cows.sql": "select * from {{ ref('breeds') }}"}
    assert flows(tmp_path, files | {"profiles.yml": "", "seeds/breeds.csv": "a\n1\n"}) == {
        "breeds.csv > lookups.breeds",
        "herd__cows.sql < lookups.breeds",
        "herd__cows.sql > herd.cows",
    }


def test_sources_have_their_real_names(tmp_path):
    sources = """
        sources:
          - {name: app, database: raw, schema: "{{ var('landing') }}", tables: [{name: cows, identifier: Cow}]}
          - {name: public, tables: [{name: fields}]}
        """
    files = {
        "dbt_project.yml": PROJECT + "vars: {farm: {landing: inbox}}",
        "models/s.yml": sources,
        "models/a.sql": "with fields as (select * from {{ source('public', 'fields') }})\n"
        "select * from fields, {{ source('app', 'cows') }}",
    }
    assert flows(tmp_path, files) == {"a.sql > core.a", "a.sql < fields", "a.sql < raw.inbox.cow"}


def test_macros_loops_and_branches_are_followed(tmp_path):
    macros = """
        {% macro ctes(pairs) %}{{ return(adapter.dispatch('ctes')(pairs)) }}{% endmacro %}
        {% macro default__ctes(pairs) %} select * from wrong.adapter {% endmacro %}
        {% macro postgres__ctes(pairs) -%}
          with {% for name, model in pairs %}{{ name }} as (select * from {{ ref(model) }}){{ ',' if not loop.last }}
          {% endfor %}
        {%- endmacro %}
        """
    model = """
        {% set pairs = [] %}
        {% for kind in var('kinds', ['cows', 'hens']) %}{% do pairs.append((kind, 'stg_%s' % kind)) %}{% endfor %}
        {% set days = run_query('select day from ops.days') %}
        {{ farm.ctes(pairs) }}
        select * from cows, hens
        {% if days.rows %} join ops.some using (id) {% else %} join ops.other using (id) {% endif %}
        {% if target.name == 'dev' %} join ops.sample using (id) {% endif %}
        """
    files = {"macros/m.sql": macros, "models/a.sql": model}
    reads = ["stg_cows", "stg_hens", "ops.days", "ops.some", "ops.other"]
    assert flows(tmp_path, files) == {"a.sql > core.a", *(f"a.sql < {name}" for name in reads)}


def test_a_macro_that_is_not_installed_reads_its_arguments_and_may_define_a_cte(tmp_path):
    model = "-- depends_on: {{ ref('c') }}\nwith {{ other.latest(ref('b'), into='newest') }} select * from newest"
    assert flows(tmp_path, {"models/a.sql": model}) == {"a.sql > core.a", "a.sql < b", "a.sql < c"}


def test_ephemeral_and_disabled_models_are_no_tables(tmp_path):
    files = {
        "dbt_project.yml": PROJECT + "models: {farm: {old: {+enabled: \"{{ target.name == 'dev' }}\"}}}",
        "models/old/gone.sql": "select * from raw.pager",
        "models/e1.sql": "{{ config(materialized='ephemeral') }} select * from raw.milk, {{ ref('e2') }}",
        "models/e2.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('e1') }}",
        "models/a.sql": "select * from {{ ref('e1') }}",
    }
    assert flows(tmp_path, files) - {"e2.sql < raw.milk"} == {"a.sql > core.a", "a.sql < raw.milk", "e1.sql < raw.milk"}


def test_hooks_and_operations(tmp_path):
    files = {
        "dbt_project.yml": PROJECT + "on-run-end: ['delete from ops.locks']\nmodels:\n  +post-hook: '{{ audit() }}'",
        "macros/m.sql": "{% macro audit() %}insert into ops.audit values ('{{ this }}'){% endmacro %}\n"
        "{% macro purge() %}{% do run_query('delete from ' ~ ref('a')) %}{% endmacro %}\n"
        "{% macro fragment() %}select * from some_cte{% endmacro %}",
        "models/a.sql": "{{ config(pre_hook={'sql': 'insert into {{ this }}_old select * from {{ this }}'}) }}",
    }
    assert flows(tmp_path, files) == {
        "dbt_project.yml > ops.locks",
        "dbt_project.yml > ops.audit",
        "m.sql > core.a",
        "a.sql > core.a",
        "a.sql > core.a_old",
        "a.sql < core.a",
    }


def test_python_models_yaml_snapshots_and_versions(tmp_path):
    files = {
        "models/p.py": "def model(dbt, session):\n    dbt.config(alias='py')\n    return dbt.ref('m', v=1)\n",
        "models/m_v1.sql": "select 1",
        "models/newest.sql": "select 1",
        "models/m.yml": "models: [{name: m, versions: [{v: 1}, {v: 10, defined_in: newest}]}]",
        "snapshots/s.yml": "snapshots:\n- name: s\n  relation: ref('m')\n  config: {schema: past}",
    }
    assert flows(tmp_path, files) == {
        "p.py > core.py",
        "p.py < core.m_v1",
        "m_v1.sql > core.m_v1",
        "newest.sql > core.m_v10",
        "s.yml > core_past.s",
        "s.yml < core.m_v10",
    }


def test_an_installed_package_is_configured_by_the_project_and_compiled_sql_is_left_out(tmp_path):
    files = {
        "dbt_project.yml": PROJECT + "models: {feed: {+schema: mine}}\nvars: {feed_schema: silo}",
        "dbt_packages/feed/dbt_project.yml": "name: feed\nvars: {feed_schema: default}",
        "dbt_packages/feed/models/hay.sql": "{{ config(schema='its') }} select * from {{ var('feed_schema') }}.bales",
        "dbt_packages/feed/macros/m.sql": "{% macro all_hay() %}select * from {{ ref('hay') }}{% endmacro %}",
        "models/a.sql": "{{ feed.all_hay() }}",
        "target/compiled/farm/models/a.sql": "select * from dev.hay",
    }
    assert flows(tmp_path, files) == {
        "hay.sql > core_mine.hay",
        "hay.sql < silo.bales",
        "a.sql > core.a",
        "a.sql < core_mine.hay",
    }


def test_a_manifest_fills_gaps_and_wins_only_when_it_is_named(tmp_path):
    code = "{{ other.magic() }}"
    nodes = {
        "a": {"name": "a", "schema": "then", "raw_code": code, "depends_on": {"nodes": ["b"]}},
        "b": {"name": "b", "schema": "lib", "alias": "bee"},
    }
    manifest = json.dumps({"nodes": {key: node | {"resource_type": "model"} for key, node in nodes.items()}})
    files = {"models/a.sql": code, "target/manifest.json": manifest}
    assert flows(tmp_path, files) == {"a.sql > core.a", "a.sql < lib.bee"}
    assert flows(tmp_path, files | {"models/a.sql": "select 1", "profiles.yml": ""}) == {"a.sql > then.a"}
    named = files | {"dfg.toml": 'dbt_manifest = "target/manifest.json"'}
    assert flows(tmp_path, named) == {"a.sql > then.a", "a.sql < lib.bee"}
    result = dfg("scan", project(tmp_path, named | {"target/manifest.json": "[]"}))
    assert (result.exit_code, "is not a dbt manifest" in result.stderr) == (2, True)


def test_a_model_in_a_folder_called_migration_is_live(tmp_path):
    [row] = scanned(tmp_path, {"models/migration/a.sql": "select 1"}).rows
    assert row[4] == "rule: dbt.model"


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("models/b.sql", "select {% if %}", "not valid Jinja"),
        ("models/s.yml", "sources: [", "not valid YAML"),
        ("models/b.sql", "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}", "steps"),
        ("models/b.sql", "{{ 'x' * 99999999999 }}", "steps"),
    ],
)
def test_a_file_that_cannot_be_followed_is_listed_and_the_rest_is_read(tmp_path, path, text, reason):
    files = {"models/a.sql": "select 1", path: text}
    assert "a.sql > core.a" in flows(tmp_path, files)
    report = dfg("gaps", tmp_path / "farm").stdout
    assert path in report
    assert reason in report


def test_template_code_is_not_run_and_a_password_stays_out(tmp_path):
    witness = tmp_path / "ran"
    call = f"cycler.__init__.__globals__.os.system('touch {witness}')"
    result = scanned(tmp_path, {"models/a.sql": f"select {{{{ {call} }}}} from x_{{{{ target.password }}}}"})
    assert result.tables == {"core.a", "x_*"}
    assert not witness.exists()


def test_files_as_windows_saves_them(tmp_path):
    files = {
        "dbt_project.yml": b"\xef\xbb\xbfname: farm\r\nprofile: farm\r\n",
        "models/A.SQL": b"\xef\xbb\xbf{{\r\n config(alias='b')\r\n}}\r\nselect * from raw.x\r\n",
    }
    assert {row[1] for row in scanned(tmp_path, files).rows} == {"models/A.SQL:4 (CREATE)", "models/A.SQL:4 (SELECT)"}


def test_columns_are_followed_through_macros_and_ephemeral_models(tmp_path):
    files = {
        "schema.sql": "create table raw.cows (id int, name text, age int, herd int)",
        "macros/m.sql": "{% macro old() %}age > 9{% endmacro %}",
        "models/e.sql": "{{ config(materialized='ephemeral') }} select * from raw.cows",
        "models/a.sql": "select {{ dbt_utils.generate_surrogate_key(['id']) }} as k\n"
        "from {{ ref('e') }} where {{ old() }}",
        "models/b.sql": "select * from {{ ref('a') }}",
        "models/c.sql": "select {{ other.pick(ref('b')) }}",
    }
    rows = scan(project(tmp_path, files), "--columns", env={"DFG_DEBUG": "1"}).rows
    reads = {f"{row[2].rpartition('/')[2]} {row[0]}" for row in rows if "#" in row[0] and "e.sql" not in row[2]}
    assert reads == {"a.sql db:raw.cows#id", "a.sql db:raw.cows#age", "b.sql db:core.a#k", "c.sql db:core.b#?"}


def test_removing_a_model_that_a_script_reads_fails_the_check(tmp_path):
    profile = POSTGRES.replace("postgres", "snowflake")
    farm = git_repository(project(tmp_path, {"profiles.yml": profile, "models/a.sql": "select 1"}), {})
    write_files(tmp_path, {"export/job.py": reading("core.a"), "farm/models/a.sql": None})
    result = dfg("check", farm, "--base", "main", "--with", tmp_path / "export")
    assert (result.exit_code, "export:job.py:3" in result.stdout) == (1, True), result.stdout


def test_exposures_and_semantic_models_read(tmp_path):
    readers = """
        exposures:
          - {name: board, depends_on: ["ref('a')", "source('app', 'cows')"]}
          - {name: old, config: {enabled: false}, depends_on: ["ref('b')"]}
        semantic_models:
          - {name: milk, model: ref('c')}
        """
    files = {f"models/{name}.sql": "select 1" for name in "abc"} | {"models/r.yml": readers}
    reads = {each for each in flows(tmp_path, files) if "<" in each}
    assert reads == {"r.yml < core.a", "r.yml < app.cows", "r.yml < core.c"}


def test_removing_a_model_that_another_refers_to_fails_the_check(tmp_path):
    files = {"models/a.sql": "{{ config(alias='x') }} select 1", "models/b.sql": "select * from {{ ref('a') }}"}
    farm = write_files(git_repository(project(tmp_path, files), {}), {"models/a.sql": None})
    result = dfg("check", farm, "--base", "main")
    assert (result.exit_code, "error[last-writer]: db:core.x" in result.stdout) == (1, True), result.stdout


def test_packages_that_git_ignores_are_read_and_are_no_change(tmp_path):
    files = {
        ".gitignore": "dbt_packages/",
        "dbt_packages/feed/dbt_project.yml": "name: feed",
        "dbt_packages/feed/models/hay.sql": "select 1",
        "dbt_packages/feed/integration_tests/setup.sql": "delete from scratch",
        "models/a.sql": "select * from {{ ref('hay') }}",
    }
    farm = git_repository(project(tmp_path, files), {})
    assert flows(tmp_path, {}) == {"hay.sql > core.hay", "a.sql > core.a", "a.sql < core.hay"}
    report = json.loads(dfg("check", farm, "--base", "main", "--format", "json").stdout)
    assert (report["added"], report["removed"]) == ([], [])


@pytest.mark.parametrize(
    ("path", "text", "schema"), [("Dockerfile", "ENV DW=live", "live"), (".env.example", "DW=dbt_ann", "core")]
)
def test_an_environment_variable_comes_from_what_deploys_and_not_from_an_example(tmp_path, path, text, schema):
    files = {"profiles.yml": POSTGRES.replace("core", "\"{{ env_var('DW', 'core') }}\""), "models/a.sql": "select 1"}
    assert flows(tmp_path, files | {path: text}) == {f"a.sql > {schema}.a"}


def test_a_name_cut_out_of_an_unknown_relation_is_unknown(tmp_path):
    model = """
        {% for each in dbt_utils.get_relations_by_pattern('raw', '%') %}
        select * from {{ ref((each | string).split('.')[2]) }}
        {% endfor %}
        """
    assert flows(tmp_path, {"models/a.sql": model}) == {"a.sql > core.a", "a.sql < ?"}


def test_a_file_in_dbtignore_is_neither_a_model_nor_a_script(tmp_path):
    files = {".dbtignore": "old/\n", "models/old/a.sql": "select * from hay", "models/b.sql": "select 1"}
    assert flows(tmp_path, files) == {"b.sql > core.b"}


def test_a_seed_defines_the_columns_of_its_first_line(tmp_path):
    files = {
        "dbt_project.yml": PROJECT + "seeds: {farm: {+delimiter: ';'}}",
        "seeds/breeds.csv": '\ufeffBreed;"Milk yield"\r\na;1\r\n',
        "models/a.sql": "select breed from {{ ref('breeds') }} join herds using (id)",
    }
    output = dfg("scan", project(tmp_path, files), "--columns").stdout
    assert "db:core.breeds#milk yield" in output
    assert "db:core.breeds#breed\t" in output
    assert "db:herds#breed" not in output


DEVELOPERS = "farm:\n  outputs:\n    dev: {type: postgres, schema: dbt_ada}\n"
FROM_VARIABLE = "farm:\n  outputs:\n    dev: {type: postgres, schema: \"{{ env_var('SCHEMA') }}\"}\n"
BY_TARGET = (
    "{% macro generate_schema_name(custom, node) %}"
    "{{ custom if target.name in ('prd', 'qa') else target.schema }}{% endmacro %}"
)
COSMOS = "PostgresUserPasswordProfileMapping(conn_id='dw', profile_args={'schema': '%s'})"
WORKFLOW = """
env: {SCHEMA: checks}
jobs:
  check: {steps: [{run: dbt build --target ci}]}
  deploy: {steps: [{run: dbt build --target prod, env: {SCHEMA: %s}}]}
"""
README = """Put this in your home folder:

    farm:
      outputs:
        %s:
          type: postgres
          schema: barn

Then run dbt.
"""


@pytest.mark.parametrize(
    ("files", "schema"),
    [
        ({"profiles.yml": DEVELOPERS, "macros/names.sql": BY_TARGET}, "marts"),
        ({"profiles.yml": DEVELOPERS, "README.md": README % "prod"}, "barn_marts"),
        ({"profiles.yml": "", "README.md": README % "dev"}, "*_marts"),
        ({"profiles.yml": "", "dags/a.py": COSMOS % "barn"}, "barn_marts"),
        ({"profiles.yml": "", "dags/a.py": COSMOS % "barn", "dags/b.py": COSMOS % "shed"}, "*_marts"),
        ({"profiles.yml": FROM_VARIABLE, ".github/workflows/dbt.yml": WORKFLOW % "barn"}, "barn_marts"),
        ({"profiles.yml": FROM_VARIABLE, ".github/workflows/dbt.yml": WORKFLOW % "'${{ vars.A }}'"}, "${SCHEMA}_marts"),
        ({"profiles.yml": FROM_VARIABLE, ".env.example": "SCHEMA=barn"}, "barn_marts"),
        ({"profiles.yml": FROM_VARIABLE, ".env.example": "SCHEMA=dbt_ada"}, "${SCHEMA}_marts"),
    ],
)
def test_production_is_found_outside_the_profile_but_never_guessed(tmp_path, files, schema):
    model = {"models/a.sql": "{{ config(schema='marts') }} select 1"}
    assert flows(tmp_path, files | model) == {f"a.sql > {schema}.a"}


def test_what_only_production_reads_counts_though_the_profile_lacks_that_target(tmp_path):
    model = "select * from {% if target.name == 'prod' %} all_hay {% else %} some_hay {% endif %}"
    assert flows(tmp_path, {"profiles.yml": DEVELOPERS, "models/a.sql": model}) == {"a.sql < all_hay", "a.sql > a"}


def test_a_vault_model_reads_the_models_that_it_names_as_text(tmp_path):
    stage = """{% set text %}
source_model: {yard: hens}
{% endset %}{{ automate_dv.stage(source_model=fromyaml(text)['source_model']) }}"""
    files = {
        "models/s.yml": "sources: [{name: yard, tables: [{name: hens}]}]",
        "models/a.sql": stage,
        "models/b.sql": "{{ dbtvault.sat('key', 'hash', 'a') }}",
        "models/c.sql": """{{ automate_dv.hub(src_pk='key', source_model=fromjson('["a", "b"]')) }}""",
    }
    reads = {each for each in flows(tmp_path, files) if "<" in each}
    assert reads == {"a.sql < yard.hens", "b.sql < core.a", "c.sql < core.a", "c.sql < core.b"}


def test_a_dispatch_may_list_its_packages(tmp_path):
    files = {
        "dbt_modules/tools/dbt_project.yml": "name: tools",
        "dbt_modules/tools/macros/m.sql": "{% macro default__hay() %}select * from hay{% endmacro %}",
        "models/a.sql": "{{ adapter.dispatch('hay', packages=['other', 'tools'])() }}",
    }
    assert flows(tmp_path, files) == {"a.sql < hay", "a.sql > core.a"}


@pytest.mark.parametrize(("schema", "name"), [("core", "core.a"), ("YOUR_SCHEMA", "a"), ("<schema>", "a")])
def test_a_blank_in_a_template_of_a_profile_is_no_name(tmp_path, schema, name):
    files = {"profiles.yml": "", "profiles.yml.tpl": POSTGRES.replace("core", schema), "models/a.sql": "select 1"}
    assert flows(tmp_path, files) == {f"a.sql > {name}"}


def test_a_project_file_without_a_name_does_not_build_the_same_models_again(tmp_path):
    files = {
        "dbt_project.yml": PROJECT + "model-paths: [dbt/models]",
        "dbt/dbt_project.yml": "models: {}",
        "dbt/models/a.sql": "select 1",
    }
    assert flows(tmp_path, files) == {"a.sql > core.a"}
