<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.urutau</groupId>
    <artifactId>urutau-connectors</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>urutau-relational</artifactId>
  <description>What the Postgres and MySQL sources share: passwords, column selection, cached filter results, and waiting for the server.</description>

  <dependencies>
    <!-- Only source.auth: aws-iam loads the AWS SDK. -->
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-aws-bundle</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
