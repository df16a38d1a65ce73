package io.urutau.testing.cluster;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Finds and starts the packaged product, as a user would. Only {@code *IT} classes can use it,
 * since only they run after packaging.
 */
public final class Launcher {
  private Launcher() {}

  /** The path of {@code urutau-job.jar}. */
  public static Path jar() {
    return path("urutau.jar");
  }

  /** The folder of the jars that {@code --sdk} takes. */
  public static Path sdkFolder() {
    return jar().resolveSibling("sdk");
  }

  /** The path of {@code urutau-operator.jar}. */
  public static Path operatorJar() {
    return script().getParent().resolveSibling("operator-glue/target/urutau-operator.jar");
  }

  /** The path of the release archive. */
  public static Path archive() {
    return path("urutau.archive");
  }

  /** The path of {@code scripts/urutau}. */
  public static Path script() {
    return path("urutau.launcher");
  }

  /** Starts {@code scripts/urutau} in an empty folder. */
  public static ChildProcess start(String... arguments) {
    return start(ExitCleanup.temporaryFolder("work"), Map.of(), arguments);
  }

  /** Starts {@code scripts/urutau} in a folder, with variables added to its environment. */
  public static ChildProcess start(
      Path folder, Map<String, String> environment, String... arguments) {
    return start(script(), folder, environment, arguments);
  }

  /** Starts a launcher in a folder, with variables added to its environment. */
  public static ChildProcess start(
      Path launcher, Path folder, Map<String, String> environment, String... arguments) {
    List<String> command = new ArrayList<>(List.of(launcher.toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    Map<String, String> variables = builder.environment();
    variables.keySet().removeIf(name -> name.startsWith("URUTAU_"));
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    variables.putAll(environment);
    // A killed JVM cannot remove its own temporary files.
    String temporary = "-Djava.io.tmpdir=" + ExitCleanup.temporaryFolder("tmp");
    variables.merge("URUTAU_JAVA_OPTS", temporary, (theirs, ours) -> ours + " " + theirs);
    return ChildProcess.start("urutau", builder);
  }

  private static Path path(String property) {
    return Path.of(
        Objects.requireNonNull(
            System.getProperty(property),
            "This test needs the packaged product: end its name in IT and run `mvn verify`"));
  }
}
