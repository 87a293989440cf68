import anyio
import pytest
from mcp import Client, StdioServerParameters

from lineage_widget.api.query_methods import OPERATIONS
from tests.server.running import COMMAND, SQL


async def converse(server, **options):
    async with Client(server, **options) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == ["data_lineage_explorer", *(name.replace("-", "_") for name in OPERATIONS)]
        assert not any({"folder", "other"} & tool.input_schema["properties"].keys() for tool in tools.values())

        async def answer(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error and len(result.content[0].text) < 42_000, result.content[0].text[:300]
            return result.structured_content

        explored = await answer("data_lineage_explorer", sql=SQL, focus="orders.cents")
        assert [it["node"] for it in explored["result"]["focus"]["downstream"]] == ["paid.amount", "revenue.total"]
        wide = await answer("data_lineage_explorer", sql=f"SELECT {', '.join(f'c{n}' for n in range(900))} FROM t")
        assert any(line.startswith("result.columns is cut") for line in wide["warnings"])
        assert [row["node"] for row in (await answer("impact", x="orders.status"))["rows"]] == ["paid", "revenue"]

        first = await answer("column_edges")
        assert (len(first["rows"]), first["total"], first["next_offset"]) == (50, 903, 50)
        last = await answer("column_edges", offset=900, limit=10**6)
        assert len(last["rows"]) == 3 and "next_offset" not in last
        assert len((await answer("column_edges", limit=500))["rows"]) < 500
        assert "of 900" in (await answer("info", x="wide"))["cut"][0]

        for tool, arguments, said in (
            ("status", {"folder": "."}, "names a path"),
            ("info", {"x": "payd"}, "Closest: paid"),
            ("nope", {}, "No tool"),
        ):
            result = await client.call_tool(tool, arguments)
            assert result.is_error and said in result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http(http, mode):
    anyio.run(lambda: converse(f"{http.base_url}mcp", mode=mode))


@pytest.mark.slow
def test_over_stdio(project):
    anyio.run(converse, StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", "-i", str(project)]))
