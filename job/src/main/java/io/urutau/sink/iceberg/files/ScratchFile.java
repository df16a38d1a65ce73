package io.urutau.sink.iceberg.files;

import io.urutau.journal.Log;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/**
 * Local disk space that no one else can reach. The file is unlinked as it is opened, so it cannot
 * be lost, damaged or shared, and the system frees it however the process ends.
 */
public final class ScratchFile implements AutoCloseable {
  private static final Log LOG = Log.of(ScratchFile.class);

  /** The JDK copies each transfer through direct memory, of which a TaskManager has little. */
  private static final int TRANSFER_BYTES = 1 << 16;

  private final Path folder;
  private final FileChannel channel;
  private long length;

  public ScratchFile(Path folder) {
    this.folder = folder;
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      channel =
          FileChannel.open(
              folder.resolve("iceberg-" + UUID.randomUUID()),
              StandardOpenOption.CREATE_NEW,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw FileCodes.NO_SCRATCH.error(folder, e).because(e);
    }
  }

  /** How many bytes have been appended. */
  public long length() {
    return length;
  }

  /** Gives the offset at which the bytes begin. */
  public long append(byte[] bytes, int count) {
    try {
      for (int done = 0; done < count; ) {
        done +=
            channel.write(
                ByteBuffer.wrap(bytes, done, Math.min(TRANSFER_BYTES, count - done)),
                length + done);
      }
    } catch (IOException e) {
      throw FileCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
    length += count;
    return length - count;
  }

  /** A view of the file's start, which also shows what is appended later. Void after close. */
  public ByteBuffer map(int size) {
    try {
      return channel.map(FileChannel.MapMode.READ_ONLY, 0, size);
    } catch (IOException e) {
      throw FileCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
  }

  byte[] read(long offset, int count) {
    byte[] bytes = new byte[count];
    try {
      for (int done = 0; done < count; ) {
        done +=
            channel.read(
                ByteBuffer.wrap(bytes, done, Math.min(TRANSFER_BYTES, count - done)),
                offset + done);
      }
    } catch (IOException e) {
      throw FileCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
    return bytes;
  }

  @Override
  public void close() {
    try (channel) {
      // A mapping would hold on to the space until it is collected.
      channel.truncate(0);
    } catch (IOException e) {
      LOG.debug("Freeing a scratch file failed", e);
    }
  }
}
