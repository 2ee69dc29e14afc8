# uhpkit generated this _checks.py. Do not edit it.
"""The constraints that type hints cannot state."""

from ._support import rules

IDEMPOTENCY_KEY_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("string"), rules.limit("maxLength", 255)
)
HARNESS_ID_PARAMETER: rules.Rule = rules.of_type("string")
IF_MATCH_PARAMETER: rules.Rule = rules.of_type("string")
SKILL_NAME_PARAMETER: rules.Rule = rules.of_type("string")
PLUGIN_NAME_PARAMETER: rules.Rule = rules.of_type("string")
MANAGER_PARAMETER: rules.Rule = rules.of_type("string")
SPEC_PARAMETER: rules.Rule = rules.of_type("string")
ENVIRONMENT_ID_PARAMETER: rules.Rule = rules.of_type("string")
PATH_PARAMETER: rules.Rule = rules.of_type("string")
REPLACE_PARAMETER: rules.Rule = rules.all_of(rules.of_type("integer"), rules.enum(0, 1))
VERSION_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", 1)
)
PARENT_PARAMETER: rules.Rule = rules.of_type("string")
ANCESTOR_PARAMETER: rules.Rule = rules.of_type("string")
GRANTED_PARAMETER: rules.Rule = rules.of_type("boolean")
MEMORY_ID_PARAMETER: rules.Rule = rules.of_type("string")
GRANT_ID_PARAMETER: rules.Rule = rules.of_type("string")
JOB_ID_PARAMETER: rules.Rule = rules.of_type("string")
BUDGET_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", 1)
)
DEPTH_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", 0)
)
TYPE_PARAMETER: rules.Rule = rules.of_type("string")
AS_OF_PARAMETER: rules.Rule = rules.of_type("string")
INCLUDE_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("string"), rules.enum("active", "all")
)
LIMIT_PARAMETER: rules.Rule = rules.of_type("integer")
CURSOR_PARAMETER: rules.Rule = rules.of_type("string")
RECORD_ID_PARAMETER: rules.Rule = rules.of_type("string")
INDEX_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", 0)
)
NAME_PARAMETER: rules.Rule = rules.of_type("string")
RUN_ID_PARAMETER: rules.Rule = rules.of_type("string")
LAST_EVENT_ID_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", -1)
)
RESPONSE_ID_PARAMETER: rules.Rule = rules.of_type("string")
STREAM_PARAMETER: rules.Rule = rules.of_type("boolean")
STARTING_AFTER_PARAMETER: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", -1)
)
LIMIT_PARAMETER_: rules.Rule = rules.all_of(
    rules.of_type("integer"), rules.limit("minimum", 1), rules.limit("maximum", 100)
)
HARNESS_PARAMETER: rules.Rule = rules.of_type("string")
SESSION_ID_PARAMETER: rules.Rule = rules.of_type("string")
PURPOSE_PARAMETER: rules.Rule = rules.of_type("string")
CONTAINER_ID_PARAMETER: rules.Rule = rules.of_type("string")
FILE_ID_PARAMETER: rules.Rule = rules.of_type("string")
SHARE_ID_PARAMETER: rules.Rule = rules.of_type("string")
CAPABILITIES: rules.Rule = rules.properties(
    {
        "streaming": rules.anything,
        "sessions": rules.anything,
        "cancellation": rules.anything,
        "files_input": rules.anything,
        "files_output": rules.anything,
        "session_listing": rules.anything,
        "harness_management": rules.anything,
        "harness_retirement": rules.anything,
        "session_sharing": rules.anything,
        "session_branching": rules.anything,
        "idempotency": rules.anything,
        "harness_idempotency": rules.anything,
        "input_requests": rules.anything,
        "resume": rules.anything,
        "plugins": rules.anything,
        "environments": rules.anything,
        "memories": rules.anything,
        "input_history": rules.anything,
    },
    others=rules.of_type("boolean"),
)
PLUGIN_MCP_SERVER: rules.Rule = rules.condition(
    rules.all_of(
        rules.required("transport"),
        rules.properties({"transport": rules.const("stdio")}),
    ),
    rules.required("command"),
    rules.required("url"),
)
MEMORY_RECORD_CREATE: rules.Rule = rules.any_of(
    rules.required("content"), rules.required("title")
)
MEMORY_RECALL: rules.Rule = rules.any_of(
    rules.required("results", "abstain"), rules.required("rows")
)
UNKNOWN_EVENT: rules.Rule = rules.properties(
    {
        "type": rules.negation(
            rules.enum(
                "response.created",
                "response.in_progress",
                "response.completed",
                "response.incomplete",
                "response.failed",
                "response.output_item.added",
                "response.output_item.done",
                "response.content_part.added",
                "response.content_part.done",
                "response.output_text.delta",
                "response.output_text.done",
                "response.output_text.annotation.added",
                "response.reasoning_summary_part.added",
                "response.reasoning_summary_text.delta",
                "response.reasoning_summary_part.done",
                "response.function_call_arguments.delta",
                "response.function_call_arguments.done",
                "error",
            )
        )
    }
)
UNKNOWN_ITEM: rules.Rule = rules.properties(
    {
        "type": rules.negation(
            rules.enum(
                "message",
                "reasoning",
                "function_call",
                "function_call_output",
                "input_request",
            )
        )
    }
)
UNKNOWN_INPUT_ITEM: rules.Rule = rules.properties(
    {
        "type": rules.negation(
            rules.enum(
                "message",
                "input_text",
                "input_file",
                "input_image",
                "input_response",
                "resume",
            )
        )
    }
)
UNKNOWN_INPUT_PART: rules.Rule = rules.properties(
    {"type": rules.negation(rules.enum("input_text", "input_file", "input_image"))}
)
ENVIRONMENT_DELETED: rules.Rule = rules.properties({"deleted": rules.const(True)})
ENVIRONMENT_DIRECTORY: rules.Rule = rules.properties({"dir": rules.const(True)})
