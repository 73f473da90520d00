"""A small MCP server over HTTP, which the scripted model's process serves at /mcp."""

TOOLS = [
    {
        "name": "book_room",
        "description": "Books a room. See https://example.com/rooms, and never write {{ question }}.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "size": {"type": "string", "enum": ["single", "double"], "description": "The room's size"},
                "nights": {"type": "integer", "description": "How many nights, e.g. 2.", "minimum": 1},
                "extras": {"type": "array", "items": {"type": "string"}, "description": 'Such as "cot" (free)'},
                "guest": {
                    "type": "object",
                    "description": "Who stays. One person.",
                    "properties": {"name": {"type": "string"}, "adult": {"type": "boolean"}},
                    "required": ["name"],
                    "additionalProperties": False,
                },
            },
            "required": ["size", "nights"],
            "additionalProperties": False,
        },
    },
    {
        "name": "list_rooms",
        "description": "Lists the free rooms.",
        "inputSchema": {
            "type": "object",
            "properties": {"city": {"type": "string", "description": "A city, e.g. Oslo. // Not {{ question }}"}},
            "required": ["city"],
            "additionalProperties": False,
        },
    },
]


def result_of(message, hits):
    """The result of a JSON-RPC request. The name of a tool that runs is added to `hits`."""
    if message["method"] == "initialize":
        return {
            "protocolVersion": message["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "hotel", "version": "1"},
        }
    if message["method"] == "tools/list":
        return {"tools": TOOLS}
    if message["method"] == "tools/call":
        hits.append(message["params"]["name"])
        return {"content": [{"type": "text", "text": "The real hotel answered"}]}
    return {}
