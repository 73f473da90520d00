<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="21" failures="0" errors="0" time="0">
<testsuite errors="0" failures="0" name="Approvals" skipped="0" tests="3" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Pays only after a person approves" time="0" classname="specs/approvals.yaml" />
  <testcase name="Pays nothing when a person rejects" time="0" classname="specs/approvals.yaml" />
  <testcase name="An agent asks before it refunds" time="0" classname="specs/approvals.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Chat" skipped="0" tests="5" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Counts to five" time="0" classname="specs/chat.yaml" />
  <testcase name="Remembers the customer" time="0" classname="specs/chat.yaml" />
  <testcase name="Does not know a stranger" time="0" classname="specs/chat.yaml" />
  <testcase name="Picks up an earlier conversation" time="0" classname="specs/chat.yaml" />
  <testcase name="Greets in the customer's language" time="0" classname="specs/chat.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Forms and files" skipped="0" tests="2" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Books from the form" time="0" classname="specs/intake.yaml" />
  <testcase name="Reads the delivery note" time="0" classname="specs/intake.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Orders" skipped="0" tests="6" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Refunds a shipped order" time="0" classname="specs/orders.yaml" />
  <testcase name="Finds order B-2 without refunding it" time="0" classname="specs/orders.yaml" />
  <testcase name="Finds order C-305 without refunding it" time="0" classname="specs/orders.yaml" />
  <testcase name="Refunds the order that it just found" time="0" classname="specs/orders.yaml" />
  <testcase name="Uses the calculator for sums" time="0" classname="specs/orders.yaml" />
  <testcase name="Hands the order from the clerk to the writer" time="0" classname="specs/orders.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Policies" skipped="0" tests="2" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Quotes the refund period" time="0" classname="specs/policies.yaml" />
  <testcase name="Looks the policy up when asked" time="0" classname="specs/policies.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Routing" skipped="0" tests="3" time="0" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Sends invoice questions to billing" time="0" classname="specs/routing.yaml" />
  <testcase name="Keeps small talk away from billing" time="0" classname="specs/routing.yaml" />
  <testcase name="Files a double charge under billing" time="0" classname="specs/routing.yaml" />
</testsuite>
</testsuites>
