<?xml version="1.0" encoding="utf-8"?>
<testsuites name="forjinn-spec" tests="1" failures="0" errors="0">
<testsuite errors="0" failures="0" name="questions" skipped="0" tests="1" timestamp="NOW">
  <properties>
    <property name="run" value="RUN-ID" />
    <property name="mode" value="demo" />
    <property name="note" value="This run used the built-in demo agent, not a real server." />
    <property name="host" value="demo" />
    <property name="conclusion" value="Passed." />
  </properties>
  <testcase name="Où est le café ? Il a déjà fermé, à côté de la forêt." classname="specs/questions.csv" />
</testsuite>
</testsuites>
