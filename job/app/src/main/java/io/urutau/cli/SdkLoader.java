package io.urutau.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.flink.util.MutableURLClassLoader;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/**
 * Loads the jars of {@code --sdk}. Classes of the job's jar use an SDK directly, so unlike a plugin
 * it has to join the class loader of the job's jar.
 */
final class SdkLoader {
  private SdkLoader() {}

  static void install(List<Path> jars, CommandLine command) {
    ClassLoader own = SdkLoader.class.getClassLoader();
    for (Path jar : jars) {
      try (JarFile file = new JarFile(jar.toFile())) {
        if (own instanceof MutableURLClassLoader ofFlink) {
          ofFlink.addURL(jar.toUri().toURL());
        } else if (!isOnClassPath(file, own)) {
          throw new ParameterException(
              command,
              "--sdk %s: the flag is for `flink run`. This command loads the jars in the sdk folder beside urutau-job.jar, so put it there"
                  .formatted(jar));
        }
      } catch (IOException e) {
        throw new ParameterException(
            command,
            "--sdk %s: cannot be read as a jar. The release archive has these jars in lib/sdk"
                .formatted(jar));
      }
    }
  }

  private static boolean isOnClassPath(JarFile jar, ClassLoader loader) {
    return jar.stream()
        .map(JarEntry::getName)
        .filter(name -> name.endsWith(".class") && !name.startsWith("META-INF/"))
        .limit(1)
        .allMatch(name -> loader.getResource(name) != null);
  }
}
