package io.urutau.testing.servers;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.commons.io.FileUtils;

/**
 * Fetches a server from Maven's repository. As a dependency, it would change the tests' class path.
 */
final class MavenDownload {
  private static final String PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:";

  private MavenDownload() {}

  /** Puts one file into a folder, which appears only once it is complete. */
  static void copy(String artifact, Path folder) {
    fill(folder, ExitCleanup.temporaryFolder("download"), "copy", "-Dartifact=" + artifact);
  }

  /** Like {@link #copy}, for a jar and all that it needs to run. */
  static void copyWithDependencies(String group, String artifact, String version, Path folder) {
    Path project = ExitCleanup.temporaryFolder("download");
    Unchecked.call(
        () ->
            Files.writeString(
                project.resolve("pom.xml"),
                """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>io.urutau</groupId><artifactId>download</artifactId><version>1</version>
          <dependencies><dependency>
            <groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>
          </dependency></dependencies>
        </project>
        """
                    .formatted(group, artifact, version)));
    fill(folder, project, "copy-dependencies", "-Dmdep.prependGroupId=true");
  }

  private static void fill(Path folder, Path project, String goal, String option) {
    Path partial = folder.resolveSibling(folder.getFileName() + "." + UUID.randomUUID());
    ProcessBuilder maven =
        new ProcessBuilder(
            "mvn", "--batch-mode", PLUGIN + goal, option, "-DoutputDirectory=" + partial);
    ChildProcess.start("mvn", maven.directory(project.toFile())).awaitSuccess();
    // Another test JVM may have been quicker.
    if (!partial.toFile().renameTo(folder.toFile())) {
      FileUtils.deleteQuietly(partial.toFile());
    }
  }
}
