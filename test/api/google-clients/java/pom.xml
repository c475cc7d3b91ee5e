<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists the libraries. Client.java runs as a source file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.fairslot</groupId>
  <artifactId>client</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-bigquery</artifactId>
      <version>2.80.0</version>
    </dependency>
  </dependencies>
</project>
