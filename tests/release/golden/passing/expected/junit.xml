<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="21" failures="0" errors="0">
<testsuite errors="0" failures="0" name="Approvals" skipped="0" tests="3" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Pays only after a person approves" classname="specs/approvals.yaml" />
  <testcase name="Pays nothing when a person rejects" classname="specs/approvals.yaml" />
  <testcase name="An agent asks before it refunds" classname="specs/approvals.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Chat" skipped="0" tests="5" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Counts to five" classname="specs/chat.yaml" />
  <testcase name="Remembers the customer" classname="specs/chat.yaml" />
  <testcase name="Does not know a stranger" classname="specs/chat.yaml" />
  <testcase name="Picks up an earlier conversation" classname="specs/chat.yaml" />
  <testcase name="Greets in the customer's language" classname="specs/chat.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Forms and files" skipped="0" tests="2" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Books from the form" classname="specs/intake.yaml" />
  <testcase name="Reads the delivery note" classname="specs/intake.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Orders" skipped="0" tests="6" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Refunds a shipped order" classname="specs/orders.yaml" />
  <testcase name="Finds order B-2 without refunding it" classname="specs/orders.yaml" />
  <testcase name="Finds order C-305 without refunding it" classname="specs/orders.yaml" />
  <testcase name="Refunds the order that it just found" classname="specs/orders.yaml" />
  <testcase name="Uses the calculator for sums" classname="specs/orders.yaml" />
  <testcase name="Hands the order from the clerk to the writer" classname="specs/orders.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Policies" skipped="0" tests="2" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Quotes the refund period" classname="specs/policies.yaml" />
  <testcase name="Looks the policy up when asked" classname="specs/policies.yaml" />
</testsuite>
<testsuite errors="0" failures="0" name="Routing" skipped="0" tests="3" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Sends invoice questions to billing" classname="specs/routing.yaml" />
  <testcase name="Keeps small talk away from billing" classname="specs/routing.yaml" />
  <testcase name="Files a double charge under billing" classname="specs/routing.yaml" />
</testsuite>
</testsuites>
