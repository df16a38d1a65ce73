<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.urutau</groupId>
  <artifactId>urutau-unitycatalog</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The class path of the tests' Unity Catalog. UnityCatalogServer sets the version.</description>

  <dependencies>
    <dependency>
      <groupId>io.unitycatalog</groupId>
      <artifactId>unitycatalog-server</artifactId>
      <version>${unitycatalog.version}</version>
    </dependency>
  </dependencies>
</project>
