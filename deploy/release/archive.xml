<?xml version="1.0" encoding="UTF-8"?>
<!-- The contents of the release archive. job/app/pom.xml builds it. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>release</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <files>
    <file>
      <source>${maven.multiModuleProjectDirectory}/deploy/release/bin/urutau</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${job.output}/urutau-job.jar</source>
      <outputDirectory>lib</outputDirectory>
    </file>
    <!-- What a plugin compiles against, and the contract suites for its tests. -->
    <file>
      <source>${maven.multiModuleProjectDirectory}/job/api/target/urutau-api.jar</source>
      <outputDirectory>lib/api</outputDirectory>
    </file>
    <file>
      <source>${maven.multiModuleProjectDirectory}/job/api/target/urutau-api-tests.jar</source>
      <outputDirectory>lib/api</outputDirectory>
    </file>
    <file>
      <sources>
        <source>${maven.multiModuleProjectDirectory}/NOTICE</source>
        <source>${job.output}/libraries.txt</source>
      </sources>
      <destName>NOTICE</destName>
      <!-- Without a conversion, the plugin cuts the entry to the size of the first source. -->
      <lineEnding>unix</lineEnding>
    </file>
  </files>

  <fileSets>
    <fileSet>
      <directory>${maven.multiModuleProjectDirectory}</directory>
      <outputDirectory/>
      <includes>
        <include>CHANGELOG.md</include>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>deploy/**</include>
        <include>docs/**</include>
      </includes>
      <excludes>
        <!-- These need a checkout. -->
        <exclude>deploy/compose/**</exclude>
        <exclude>deploy/docker/**</exclude>
        <exclude>deploy/release/**</exclude>
      </excludes>
    </fileSet>
    <fileSet>
      <directory>${job.output}/sdk</directory>
      <outputDirectory>lib/sdk</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>${maven.multiModuleProjectDirectory}/scripts</directory>
      <outputDirectory>lib</outputDirectory>
      <includes>
        <include>*.options</include>
      </includes>
    </fileSet>
  </fileSets>

  <dependencySets>
    <dependencySet>
      <scope>provided</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <outputDirectory>lib/embedded</outputDirectory>
      <!-- The plugin resolves the provided scope by itself, so it also finds these libraries, which are in the job's jar. -->
      <excludes>
        <exclude>com.google.code.findbugs:jsr305</exclude>
        <exclude>org.postgresql:postgresql</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
