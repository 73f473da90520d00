"""Phrases of the terminal, each with what the page says in its place. A test finds those that are missing here.

On the left, {} is one word, which the right may repeat as {0}; {key} is the name of a key's environment variable; and
{rest} is the rest of the message. On the right, [Connect] is a link to that screen.
"""

SCREENS = {
    "Cases": "/",
    "New case": "/chat",
    "Bring in": "/import",
    "To review": "/review",
    "History": "/history",
    "Connect": "/connect",
}

_ADMIN = "ask whoever set up forjinn-spec to"
_AGAIN = "(a key that is not remembered must be given again after a restart)"
_VIEW_TOOLS = "let the key view tools, under API Keys in the builder, or give another under [Connect]"
_FEWER_AT_ONCE = "run fewer cases at a time"
_AS_TEXT = "in the file's text"
_MENTIONS = "the check “The answer mentions…”"
_RESUME = "open the run under [History], and resume it"

_CONNECTING = {
    "pass --host, set FORJINN_HOST, or write `host:` in forjinn.yaml; `demo` is the built-in agent": (
        "paste your flow's address under [Connect]"
    ),
    "name yours with --host, or under `host:` in forjinn.yaml": "paste your flow's address under [Connect]",
    "put the flow's API key in {}, or your login token in FORJINN_TOKEN": (
        f"give the flow's API key under [Connect] {_AGAIN}"
    ),
    "{} is not set, and forjinn.yaml names it as a chatflow's key": "this flow needs a key of its own, and has none",
    "{} is not set, and forjinn.yaml names it as the key of": "there is no key yet for",
    "set it to that key": f"give the key under [Connect] {_AGAIN}",
    "it is set up, as the kind `python`": "its function is there, and can be called",
    "it is set up, as the kind `{}`": "it is set up; send it a message under [New case] to see that it answers",
    "fill the cell in, or pass --agent NAME": "fill the cell in",
    ", or pass --agent NAME;": ";",
    "--agent: ": "the chosen agent: ",
    "--agent and --chatflow both say whom every case asks": "two agents are chosen",
    "put the key in {key}": "give the key under [Connect]",
    "put a valid key in {}": "give a valid key under [Connect]",
    "put a key of the flow's workspace in {}": "give a key of the flow's workspace under [Connect]",
    "put a key with the permission {} in {}": "give a key with the permission {0} under [Connect]",
    "put a key with the permission `agentflows:view` (for a classic chatflow, `chatflows:view`) in {key}": (
        f"give a key that may view flows under [Connect] {_AGAIN}"
    ),
    "put a key with the permission `tools:view` in {key}": _VIEW_TOOLS,
    "the key in {key}": "the key",
    "it was made with {key}": "it was made with a key",
    "{key} holds characters that no key has": "the key holds characters that no key has",
    "`forjinn-spec doctor` tries the server": "try the server under [Connect]",
    "`forjinn-spec doctor` can tell": "the findings under [Connect] can tell",
    "pass --probe to try it": "send it a message under [New case] to try it",
    "probe one that does, with --chatflow": "choose one that does",
    "pass --chatflow": "choose a flow",
    "pass --chatflow ID": "choose a flow under [Connect]",
    "pass --chatflow with the flow's id or address": "choose a flow; you can add one under [Connect]",
    "pass --chatflow with the flow's alias, id or address": "choose a flow; you can add one under [Connect]",
    "pass --chatflow with the flow's id or alias": "choose a flow; you can add one under [Connect]",
    "add a column `chatflow`, or `chatflow: ID` to forjinn.yaml, or pass --chatflow ID": (
        "choose the sheet's flow under [Bring in]"
    ),
    "add `chatflow: ID` at the top of the file, or pass --chatflow ID": (
        'choose the flow in the case\'s form under [Cases], or write "chatflow:" and its name at the top of the file'
    ),
    "set `host` to the builder's own address": "give the builder's own address under [Connect]",
    "check that `host` is a Forjinn server": "check that the address under [Connect] is a Forjinn server's",
    "copy the flow's address from your browser into `chatflow`, and check that `host` is its server": (
        "copy the flow's address from your browser, and paste it under [Connect]"
    ),
    ", set `host`": ", add your server under [Connect]",
    "no chatflow is named": "no flow is chosen",
    ", and pass --chatflow NAME": ", and choose that name",
    "--chatflow: ": "the chosen flow: ",
    "only forjinn.yaml and --chatflow may name one: use an alias": "only the settings may name one: use its name there",
    "name the flow under `chatflows` in forjinn.yaml": "add the flow under [Connect]",
    "give it this name under `chatflows` in forjinn.yaml": "add the flow under [Connect], and use its name",
    "name it as `ca_bundle`, and drop --insecure": f"{_ADMIN} name your company's certificate in the settings",
    "name the company's certificate as `ca_bundle` in forjinn.yaml": f"{_ADMIN} name its certificate in the settings",
    "check HTTP_PROXY and HTTPS_PROXY, or list the host in NO_PROXY": "ask your IT team about this computer's proxy",
    "run it with --stream to get the server's error, or see": "see",
    "try --no-stream, or ": "",
    "make one with `forjinn-spec pull`, or in": "make one in",
    "use a file of `forjinn-spec pull`": f"{_ADMIN} fetch the flow's file from the server",
    "put that right, and run `forjinn-spec clean`": f"put that right, and {_ADMIN} clean up the server",
    "run `forjinn-spec clean`": f"{_ADMIN} clean up the server",
    "run it again without --clean-up, and ": "start the page so that it keeps chats, run it again, and ",
    "--clean-up leaves chats": "cleaning up leaves chats",
}

_JUDGES = {
    "set `judge:` in forjinn.yaml": "set up a judge under [Connect]",
    "set `judge:` in forjinn.yaml: {rest}": "set up a judge under [Connect]",
    "set `judge:` in forjinn.yaml to a": "under [Connect], set up as the judge a",
    "for free wording, use `judge`": "for free wording, use a check that asks the judge",
    "`forjinn-spec doctor` tries the judge": "try the judge under [Connect]",
    "; `forjinn-spec calibrate` tells which judge agrees with you": ", and press Agree or Disagree under each",
    "check `base_url` (it often ends in /v1) and `model` in forjinn.yaml": (
        "check the judge's address (it often ends in /v1) and model under [Connect]"
    ),
    "check `base_url` and `model` in forjinn.yaml": "check the judge's address and model under [Connect]",
    "check `model` in forjinn.yaml": "check the judge's model under [Connect]",
    "raise --max-output-tokens": f"{_ADMIN} let the judge write longer replies",
    "install the extra `{}` with: {rest}": f'{_ADMIN} install its add-on "{{0}}"',
    "install the extra `{}`: pip install {}": f'{_ADMIN} install its add-on "{{0}}"',  # In runs that 0.1.0 stored.
    "--judge-all makes a rubric of it.": "",
}

_RUNNING = {
    "give it with --reference TEXT": "grade the saved runs again, with an ideal answer",
    "give it with --prompt TEXT": "grade the saved runs again, with their question",
    "save the run with its sources; `faithful` and the like can also be given --source FILE": (
        "save the run with its sources"
    ),
    "lower --jobs": _FEWER_AT_ONCE,
    "lower --jobs, or raise --retries": f"wait a little and try again, or {_FEWER_AT_ONCE}",
    "lower --jobs, or raise the limit on {rest}": f"close other programs, or {_FEWER_AT_ONCE}",
    "set --jobs, or `jobs` in forjinn.yaml, to a number": f"{_ADMIN} set how many cases run at a time",
    "or raise --retries": "or try again later",
    "finish it with --resume": _RESUME,
    "Finish it with: run --resume": "Open it under [History], and resume it",
    "Finish the run with: forjinn-spec run --resume": "Resume the run to finish it.",
    "raise the budget, or finish the run with --resume": _RESUME,
    "the budget of --max-calls {} is spent": "the limit of {0} calls is reached",
    "The budget of --max-calls {} is spent": "The limit of {0} calls is reached",
    "--max-calls {} ": "The limit of {0} calls ",
    "--max-cases left out": "A limit on the number of cases left out",
    " (--fail-fast)": ", and the run was to stop there",
    "Supply what it lacks, or pass --allow-skips.": "Supply what it lacks, or remove that check.",
    " with `forjinn-spec accept`": " by accepting the change",
    "the names in a case were not held against its flow": "the names of tools and nodes were not checked for typos",
    "the tools in a case were not held against its flow": "the names of tools were not checked for typos",
    "; -v shows what it chose": "",
    "see what changed with `forjinn-spec compare`": "compare it with an earlier run under [History]",
    "`forjinn-spec compare` lists the edits": "a comparison under [History] lists the edits",
    "`forjinn-spec list --tag {}` names them": "see [To review]",
    "; `forjinn-spec merge` joins the shards' JSON reports": ", one part of a run that was split up",
    "forjinn-spec history lists them": "see [History]",
    "forjinn-spec list shows the names": "see [Cases]",
    "make another with forjinn-spec run, or name two runs; ": "run your cases again, or choose two runs; ",
    "make some with forjinn-spec run, or name a folder of reports": "run your [Cases] first",
    "make one with forjinn-spec run, or name a JSON report": "run your [Cases] first",
    "run the specs against the agent; or, to accept it all the same, add --run {}": "run the cases against the agent",
    "this report was written with --public": "this is a public report",
    "one side of --versus": "one side of a run against another version",
    "--run {} accepts": "the run {0} has",
    "Run it with --versus again": "Run it against the other version again",
    "run the command with --versus again{rest}": "run it against the other version again",
    "was made with --versus": "compared two versions",
    "; to ask twice, use --repeat": "",
    "--versus: ": "",
    "--versus {}: ": "{0}: ",
    "run them with --repeat {}": "run them again",
    "--changed left out": "Running only what changed left out",
    "--changed saw no change": "there was no change",
    "the cases that --failed chose": "the cases that had failed before",
    "the cases that --changed chose": "the cases that a change had reached",
    "run without --failed": "run all [Cases]",
    "; for new ones, run without --resume": "; for new ones, start a new run",
    "so --resume would lose": "so resuming would lose",
    "--resume finishes the": "resuming finishes the",
    "and --failed starts a new one": "and running the failed cases starts a new one",
    "--failed looks only at side A; choose the cases with -k": "run them from [Cases]",
    "-k: no case": "no case",
    "--tag: no case": "no case",
    "cases with --tag": "cases",
    "--fail-under: ": "the pass mark: ",
    "make a new baseline with a run without --baseline": "make a new baseline",
    "record it again with --record": f"{_ADMIN} record it again",
    "run with --record to judge": "record it again to judge",
    "make one with: forjinn-spec run --record": f"{_ADMIN} make one",
    "name another folder with --recordings": f"{_ADMIN} keep the recordings in another folder",
    "unset FORJINN_OFFLINE": f"{_ADMIN} turn off its offline mode",
    "which FORJINN_OFFLINE forbids": "which the offline mode forbids",
    "run it without --replay": "run it against the agent itself",
    "run this case without --replay": "run this case against the agent itself",
}

_FAILURES = {
    "`{}` expected ": "a check expected ",
    "`{}` could not run": "the check “{0}” could not run",
    "`{}` did not hold": "the check “{0}” did not hold",
    "add `repeat: 5` to see how often it happens": "run the case a few more times to see how often it happens",
    "raise `repeat`, and run again to see": "run the case a few more times to see",
    "a `mock` keeps": "a mock, which stands in for it, keeps",
    "give it an entry under `mock`": "give that tool a mock, which stands in for it",
    "remove the mark `known_issue`": f"remove the line “known_issue” {_AS_TEXT}",
    "from checks under `warn`": "from checks that only warn",
    "look at the edit to the spec": "open the case, and see whether the edit is right",
    "The spec was edited": "The case was edited",
    "The spec was not edited": "The case was not edited",
    "A file that the spec reads": "A file that the case reads",
    "Something that the spec's cases share was changed: a key at its top, a setting or a flag.": (
        "A setting that the file's cases share was changed."
    ),
    "use `contains`": f"use {_MENTIONS}",
    "its spelling with `contains`": f"its spelling with {_MENTIONS}",
    "allow both with `contains_any`": "allow both with the check “The answer mentions at least one of…”",
    "use `not_contains`": "use the check “The answer never mentions…”",
    "use `number`": "use the check “The answer gives the number…”",
    "use `calls_tool`": "use the check “It calls the tool…”",
    "add `calls_tool`": "add the check “It calls the tool…”",
    "check the path with `visits`": "use the check “It goes through the step…” for the path",
    "put the check under `node`": "put the check inside “Checks hold at one step…”",
    "add `- waits_for_approval`, or a next turn with `approve: true`": (
        "add the check “It waits for a person's approval”, or a next turn that approves"
    ),
    "add `reference:` beside the prompt": "give the ideal answer with “It should have said…”",
    "add `attach:` beside the prompt": "attach a file to the message",
    "write `prompt:` in place of `form:`": "begin with a message in place of a form",
    "begin with `form:` and its fields": "begin by filling in its form, with the fields",
    "if the agent needs longer, raise `timeout`": f"if the agent needs longer, raise “timeout” {_AS_TEXT}",
}

_WRITING = {
    "add `expect:` with a check that can fail, such as `- contains: …`": "add a check that does more than warn",
    "see forjinn-spec checks": 'open a case under [Cases], where "Add a check" lists every check',
    "see forjinn-spec checks {}": 'open a case under [Cases], where "Add a check" has a form for {0}',
    "see forjinn-spec schema trace": "see the manual's page on traces",
    "; `forjinn-spec init` makes a first one": "; make a first one under [New case]",
    "write its cases with `forjinn-spec draft`": "make its cases under [New case]",
    "; `forjinn-spec draft --from` suggests checks": ", or bring the sheet in under [Bring in]",
    "give its fields with `draft --form`, or under `form:` in a spec": "fill in its fields",
    "name your own in forjinn.yaml:\n{rest}": "say which column that is under [Bring in]",
    "name your own heading in forjinn.yaml:\n{rest}": "say which column that is under [Bring in]",
    "name the questions' column in forjinn.yaml:\n{rest}": "say which column has the questions under [Bring in]",
    "put in forjinn.yaml:\n{rest}": "leave that column out under [Bring in]",
    "put this line in forjinn.yaml:\n{rest}": "say what the column means under [Bring in]",
    "add this to the `columns` in forjinn.yaml:\n{rest}": "say what the column means under [Bring in]",
    "convert the sheet: forjinn-spec import promptfoo {rest}": f"{_ADMIN} convert this sheet from promptfoo",
    "name another file with --into": "choose another file",
    "name a .csv or .xlsx file with --into": "save it as a sheet",
    "move it to forjinn.yaml or to the spec that --into names, where `draft` obeys it": "move it to the file of cases",
    "pass that file with --from": "choose that file under [Bring in]",
    "name your server with --host, or pass an export with --from": "add your server under [Connect]",
    "beyond --limit": "beyond the number that was asked for",
    "write `unmocked: block` and mock the tools; if they may really run, pass --real-tools": (
        "give the tools stand-in results, or agree that they may really run"
    ),
    "in forjinn.yaml": "in the settings file (forjinn.yaml)",
}

PHRASES = _CONNECTING | _JUDGES | _RUNNING | _FAILURES | _WRITING
