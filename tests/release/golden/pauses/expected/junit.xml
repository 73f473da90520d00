<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="7" failures="4" errors="0">
<testsuite errors="0" failures="4" name="approvals" skipped="1" tests="7" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="No verdict: in 1 case, a check could not run. Supply what it lacks, or pass --allow-skips." />
  </properties>
  <testcase name="unexpected" classname="specs/approvals.yaml">
    <failure type="failure" message="expected the run to finish, but it paused for approval">specs/approvals.yaml:3
prompt: Refund me
answer: Draft: Refund me
      | 
      | Refund this order?
tools:  none
path:   Start → Draft → Approve
specs/approvals.yaml:3:5: expected the run to finish, but it paused for approval
  3 |   - {name: unexpected, prompt: Refund me, expect: [not_empty]}
    |     ^^^^ if it should, add `- waits_for_approval`, or a next turn with `approve: true`</failure>
  </testcase>
  <testcase name="expected" classname="specs/approvals.yaml" />
  <testcase name="approved" classname="specs/approvals.yaml" />
  <testcase name="rejected" classname="specs/approvals.yaml">
    <failure type="failure" message="expected the run to visit &quot;Pay&quot;, but its path was Start → Draft → Approve → Approve → Decline">specs/approvals.yaml:6
turn 1
prompt: Refund me
answer: Draft: Refund me
      | 
      | Refund this order?
tools:  none
path:   Start → Draft → Approve
turn 2
prompt: (rejects) Too late
answer: No refund was made.
tools:  none
path:   Approve → Decline
specs/approvals.yaml:6:94: expected the run to visit "Pay", but its path was Start → Draft → Approve → Approve → Decline
  6 | …dback: Too late}}], expect: [{visits: Pay}]}
    |                                ^^^^^^ see the node where the path turns off; -v shows what it chose</failure>
  </testcase>
  <testcase name="no pause" classname="specs/approvals.yaml">
    <failure type="failure" message="expected a pause for approval to answer, but the flow did not pause">specs/approvals.yaml:7
prompt: Hello
answer: You said: Hello
tools:  none
path:   Start → Assistant
specs/approvals.yaml:7:63: expected a pause for approval to answer, but the flow did not pause
  7 |   - {name: no pause, chatflow: chat, turns: [{prompt: Hello}, {approve: true}], expect: [not_empty]}
    |                                                               ^^^^^^^ see why the turn before did not reach the step that needs approval</failure>
  </testcase>
  <testcase name="blank" classname="specs/approvals.yaml">
    <failure type="failure" message="expected an answer to check, but the answer is blank">specs/approvals.yaml:8
prompt: [empty]
answer: (blank)
tools:  none
path:   Start → Assistant
specs/approvals.yaml:8:64: expected an answer to check, but the answer is blank
  8 |   - {name: blank, chatflow: chat, prompt: "[empty]", expect: [{not_contains: password}]}
    |                                                                ^^^^^^^^^^^^ see whether the flow ends on a node that gives no text</failure>
  </testcase>
  <testcase name="no judge for a user" classname="specs/approvals.yaml">
    <skipped type="skipped" message="simulate could not run: no user can be simulated: no judge is set up">specs/approvals.yaml:9
prompt: Get a refund
specs/approvals.yaml:9:5: simulate could not run: no user can be simulated: no judge is set up
  9 |   - {name: no judge for a user, chatflow: chat, simulate: {goal: Get a refund}}
    |     ^^^^ set `judge:` in forjinn.yaml: {chatflow: ID}, {openai: {model: …}} or {anthropic: {model: …}}</skipped>
  </testcase>
</testsuite>
</testsuites>
