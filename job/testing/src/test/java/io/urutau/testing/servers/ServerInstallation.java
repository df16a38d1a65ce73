package io.urutau.testing.servers;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Unchecked;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Installs a server into its folder once, although several test JVMs may ask at the same time. */
final class ServerInstallation {
  private ServerInstallation() {}

  static void once(Path home, ProcessBuilder installer) {
    Path done = home.resolve("installed");
    Unchecked.run(
        () -> {
          Path lockFile = Files.createDirectories(home).resolve("install.lock");
          try (FileChannel lock = FileChannel.open(lockFile, CREATE, WRITE)) {
            lock.lock();
            if (!Files.exists(done)) {
              installer.directory(ExitCleanup.temporaryFolder("install").toFile());
              ChildProcess.start("installer", installer).awaitSuccess();
              Files.createFile(done);
            }
          }
        });
  }
}
