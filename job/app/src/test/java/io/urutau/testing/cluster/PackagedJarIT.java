package io.urutau.testing.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackagedJarIT {
  @Test
  void leavesOutWhatAClusterSuppliesAndTheDemoDatabase() throws IOException {
    try (JarFile jar = new JarFile(Launcher.jar().toFile())) {
      assertThat(jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName))
          .noneMatch(name -> name.matches("org/apache/flink/(?!cdc/).*"))
          .noneMatch(name -> name.matches("(org/slf4j|org/apache/logging|io/zonky)/.*"))
          .noneMatch(name -> name.endsWith(".txz"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "linux/amd64, Linux/x86_64, linux/x86_64",
    "linux/aarch64, Linux/aarch64, linux/armv8",
    "darwin/x86_64, Mac/x86_64, osx/x86_64",
    "darwin/aarch64, Mac/aarch64, osx/armv8"
  })
  void keepsTheNativeCodeOfEachSupportedPlatform(String zstd, String sqlite, String aws)
      throws IOException {
    try (JarFile jar = new JarFile(Launcher.jar().toFile())) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.contains("/lib")))
          .anyMatch(name -> name.startsWith(zstd + "/libzstd-jni"))
          .anyMatch(name -> name.startsWith("org/sqlite/native/" + sqlite + "/libsqlitejdbc"));
    }
    try (JarFile jar =
        new JarFile(Launcher.sdkFolder().resolve("urutau-aws-extras.jar").toFile())) {
      assertThat(jar.stream().map(JarEntry::getName))
          .anyMatch(name -> name.startsWith(aws) && name.contains("/libaws-crt-jni"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "aws-extras, software/amazon/awssdk/crt/",
    "azure, com/azure/",
    "couchbase, com/couchbase/",
    "gcs, com/google/cloud/",
    "hive, org/apache/hadoop/hive/",
    "hive, org/apache/hadoop/hdfs/"
  })
  void anSdkIsInItsOwnJarAlone(String sdk, String folder) throws IOException {
    try (JarFile job = new JarFile(Launcher.jar().toFile());
        JarFile own =
            new JarFile(Launcher.sdkFolder().resolve("urutau-" + sdk + ".jar").toFile())) {
      assertThat(job.stream().map(JarEntry::getName))
          .noneMatch(name -> name.startsWith(folder) && name.endsWith(".class"));
      assertThat(own.stream().map(JarEntry::getName))
          .anyMatch(name -> name.startsWith(folder))
          .noneMatch(name -> name.startsWith("io/urutau/"));
    }
  }

  /** A library that the pom assigns to no SDK's jar would end up in this one unnoticed. */
  @Test
  void theJobsJarStaysSmall() {
    assertThat(Launcher.jar().toFile().length()).isLessThan(110_000_000);
  }

  /** The SSH library has working Ed25519 only among its classes for newer versions of Java. */
  @Test
  void keepsTheClassesOfNewerJavaVersionsInForce() throws IOException {
    URL[] jar = {Launcher.jar().toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
      for (String name : List.of("JavaVersion", "jce/SignatureEd25519", "jce/XDH")) {
        assertThat(loader.getResource("com/jcraft/jsch/" + name + ".class").toString())
            .contains("META-INF/versions/");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "com.github.shyiko.mysql.binlog.event.deserialization.ColumnType, mysql-binlog-connector-java",
    "io.debezium.connector.mysql.MySqlValueConverters, flink-connector-mysql-cdc",
    "io.debezium.relational.RelationalTableFilters, flink-connector-debezium",
    "com.github.benmanes.caffeine.cache.Caffeine, caffeine"
  })
  void theIntendedCopyOfAClassWinsInTheJarAndInTheTests(String name, String library)
      throws IOException {
    String path = name.replace('.', '/') + ".class";
    URL tested = ClassLoader.getSystemResource(path);

    assertThat(tested.toString().split("!")[0]).contains("/" + library + "/");
    try (JarFile jar = new JarFile(Launcher.jar().toFile());
        InputStream expected = tested.openStream()) {
      assertThat(jar.getInputStream(jar.getEntry(path)).readAllBytes())
          .isEqualTo(expected.readAllBytes());
    }
  }
}
