package io.urutau.testing.servers;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Unchecked;
import java.io.File;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Assumptions;

/**
 * Installs a server into {@code ~/.cache/urutau} once, although several test JVMs may ask at the
 * same time. Each method returns the server's folder. No server is a dependency of the build, since
 * it would change the tests' class path.
 */
final class ServerInstallation {
  private static final String PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:";

  private ServerInstallation() {}

  static Path ofMavenFile(String name, String artifact) {
    return maven(name, "copy", List.of("-Dartifact=" + artifact));
  }

  static Path ofMavenArchive(String name, String artifact) {
    return maven(name, "unpack", List.of("-Dartifact=" + artifact));
  }

  /** Installs the dependencies of a POM, which is the resource {@code pom} beside this class. */
  static Path ofDependencies(String name, String pom, Map<String, String> properties) {
    Path file = ExitCleanup.temporaryFolder("install").resolve("pom.xml");
    Unchecked.run(
        () -> FileUtils.copyURLToFile(ServerInstallation.class.getResource(pom), file.toFile()));
    List<String> options =
        new ArrayList<>(
            List.of("--file=" + file, "-DincludeScope=runtime", "-Dmdep.prependGroupId=true"));
    properties.forEach((property, value) -> options.add("-D" + property + "=" + value));
    return maven(name, "copy-dependencies", options);
  }

  /** Skips the test if npm is missing, unless it runs in CI. */
  static Path ofNpmPackage(String name, String version) {
    boolean hasNpm =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, "npm")));
    Assumptions.assumeTrue(
        hasNpm || "true".equals(System.getenv("CI")),
        "Cannot get " + name + " without Node.js and npm");
    Path home = home(name + "-" + version);
    return once(
        home,
        List.of(
            "npm",
            "install",
            "--prefix",
            home.toString(),
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            name + "@" + version));
  }

  private static Path maven(String name, String goal, List<String> options) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "mvn",
                "--batch-mode",
                "--no-transfer-progress",
                PLUGIN + goal,
                "-DoutputDirectory=" + home(name)));
    command.addAll(options);
    return once(home(name), command);
  }

  private static Path home(String name) {
    return Path.of(System.getProperty("user.home"), ".cache", "urutau", name);
  }

  private static Path once(Path home, List<String> installer) {
    Path done = home.resolve("installed");
    Unchecked.run(
        () -> {
          Path lockFile = Files.createDirectories(home).resolve("install.lock");
          try (FileChannel lock = FileChannel.open(lockFile, CREATE, WRITE)) {
            lock.lock();
            if (!Files.exists(done)) {
              File folder = ExitCleanup.temporaryFolder("install").toFile();
              ChildProcess.start("installer", new ProcessBuilder(installer).directory(folder))
                  .awaitSuccess();
              Files.createFile(done);
            }
          }
        });
    return home;
  }
}
