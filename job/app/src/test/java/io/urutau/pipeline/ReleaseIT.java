package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.cluster.Launcher;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The release archive, unpacked outside the checkout and started through a link. */
class ReleaseIT {
  private static Path home;
  private static Path commands;

  @TempDir Path folder;

  @BeforeAll
  static void install(@TempDir Path machine) throws IOException {
    Path programs = Files.createDirectory(machine.resolve("my programs"));
    Path archive = Launcher.archive();
    ProcessBuilder tar = new ProcessBuilder("tar", "-xzf", archive.toString());
    ChildProcess.start("tar", tar.directory(programs.toFile())).awaitSuccess();
    home = programs.resolve(archive.getFileName().toString().replace(".tar.gz", ""));

    // The whole PATH: what the launcher and the demo's Postgres call, and neither Maven nor Java.
    commands = Files.createDirectory(machine.resolve("bin"));
    Files.createSymbolicLink(
        commands.resolve("urutau"), commands.relativize(home.resolve("bin/urutau")));
    for (String name : List.of("bash", "dirname", "readlink", "id", "uname", "unshare")) {
      for (Path found : onPath(name).limit(1).toList()) {
        Files.createSymbolicLink(commands.resolve(name), found);
      }
    }
  }

  /** JUnit warns of each link that leads out of a folder it deletes. */
  @AfterAll
  static void removeLinks() throws IOException {
    for (File link : commands.toFile().listFiles()) {
      Files.delete(link.toPath());
    }
  }

  @Test
  void theDemoEndsWithBothSidesEqual() {
    String shown = urutau(Map.of(), "demo", "--for", "12s").awaitSuccess().stdout();

    assertThat(shown).containsPattern("Dashboard: http://127.0.0.1:\\d+/#token=\\S{32}");
    assertThat(shown.lines().filter(line -> line.endsWith("equal, row by row"))).hasSize(3);
  }

  @Test
  void holdsTheDocumentsAndTheLibrariesLicences() {
    assertThat(home.toFile().list())
        .containsExactlyInAnyOrder(
            "bin", "lib", "deploy", "docs", "CHANGELOG.md", "LICENSE", "NOTICE", "README.md");
    assertThat(home.resolve("NOTICE"))
        .content()
        .startsWith("Urutau")
        .containsPattern("com.mysql:mysql-connector-j:.*\\R.*Universal FOSS Exception")
        .containsPattern("org.apache.flink:flink-runtime:.*\\R.*Apache")
        .doesNotContain("junit");
  }

  @Test
  void holdsTheSameEmbeddedJarsAsTheCheckoutRunsOn() throws IOException {
    String provided = Files.readString(Launcher.jar().resolveSibling("provided.classpath"));

    assertThat(Stream.of(provided.split(File.pathSeparator)))
        .map(jar -> new File(jar).getName())
        .containsExactlyInAnyOrder(home.resolve("lib/embedded").toFile().list());
  }

  @Test
  void holdsTheApiAndTheContractSuitesForPlugins() throws IOException {
    assertThat(home.resolve("lib").toFile().list())
        .containsExactlyInAnyOrder(
            "urutau-job.jar", "jvm.options", "tuning.options", "embedded", "api", "sdk");
    assertThat(entries(home.resolve("lib/api/urutau-api.jar")))
        .contains("io/urutau/source/SourceDriver.class", "io/urutau/sink/SinkDriver.class")
        .noneMatch(name -> name.startsWith("io/urutau/engine/"));
    assertThat(entries(home.resolve("lib/api/urutau-api-tests.jar")))
        .contains("io/urutau/source/SourceContract.class", "io/urutau/sink/SinkContract.class")
        .noneMatch(name -> name.endsWith("Test.class"));
  }

  @Test
  void theLauncherFindsEverySdkJar() {
    List<String> arguments = new ArrayList<>(List.of("version"));
    for (File jar : Launcher.sdkFolder().toFile().listFiles()) {
      arguments.add("--sdk=" + jar);
    }
    assertThat(home.resolve("lib/sdk").toFile().list()).hasSize(5);
    urutau(Map.of(), arguments.toArray(String[]::new)).awaitSuccess();
    ChildProcess other =
        urutau(Map.of(), "version", "--sdk=" + home.resolve("lib/api/urutau-api-tests.jar"));
    assertThat(other.awaitExit()).isEqualTo(2);
    assertThat(other.stderr()).contains("the flag is for `flink run`");
  }

  @Test
  void theUsersJvmOptionsWin() {
    Map<String, String> options =
        Map.of("URUTAU_JAVA_OPTS", "-XX:+UseSerialGC -XX:MaxInlineLevel=7 -XX:+PrintFlagsFinal");

    assertThat(urutau(options, "version").awaitSuccess().stdout())
        .containsPattern(" FreqInlineSize += 150 ")
        .containsPattern(" MaxInlineLevel += 7 ")
        .containsPattern(" UseSerialGC += true ");
  }

  @Test
  void saysThatJavaIsMissing() {
    ChildProcess run = urutau(Map.of("JAVA_HOME", ""), "version");

    assertThat(run.awaitExit()).isEqualTo(1);
    assertThat(run.stderr()).contains("cannot run java. Install Java 17 or newer");
  }

  @Test
  void saysThatJavaIsTooOld() throws IOException {
    Path java = Files.createDirectory(folder.resolve("bin")).resolve("java");
    Files.writeString(java, "#!/bin/sh\necho 'openjdk version \"11.0.2\" 2019-01-15' >&2\n");
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));

    ChildProcess run = urutau(Map.of("JAVA_HOME", folder.toString()), "version");

    assertThat(run.awaitExit()).isEqualTo(1);
    assertThat(run.stderr()).contains("has version \"11.0.2\". Install Java 17 or newer");
  }

  private ChildProcess urutau(Map<String, String> variables, String... arguments) {
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("PATH", commands.toString());
    return Launcher.start(commands.resolve("urutau"), folder, environment, arguments);
  }

  private static Stream<Path> onPath(String name) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .map(directory -> Path.of(directory, name))
        .filter(Files::isExecutable);
  }

  private static List<String> entries(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream().map(JarEntry::getName).toList();
    }
  }
}
