<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="3" failures="0" errors="0">
<testsuite errors="0" failures="0" name="orders" skipped="0" tests="3" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="replay" />
    <property name="note" value="This run was replayed from recordings. No agent was called." />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Looks it up" classname="specs/orders.yaml" />
  <testcase name="Saves and refunds" classname="specs/orders.yaml" />
  <testcase name="Lax" classname="specs/orders.yaml" />
</testsuite>
</testsuites>
