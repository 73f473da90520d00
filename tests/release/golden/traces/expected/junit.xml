<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="2" failures="0" errors="0">
<testsuite errors="0" failures="0" name="graded" skipped="0" tests="2" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="live" />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="A run from another framework" classname="specs/graded.yaml" />
  <testcase name="A text that is already there" classname="specs/graded.yaml" />
</testsuite>
</testsuites>
