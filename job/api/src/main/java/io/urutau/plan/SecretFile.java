package io.urutau.plan;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * A file that holds one secret. A plan holds only its path, so each process reads its own copy.
 *
 * @param path absolute
 * @param key the spec's key that names the file, for messages
 */
public record SecretFile(String path, String key) implements PasswordSource, SecretSource {
  public static final ErrorCode UNUSABLE =
      ErrorCode.login(
          760,
          "the file {path}, which {key} names, {problem}",
          "The file is read for each connection, by the process that connects. On a cluster that is the JobManager, each TaskManager, and the machine that submits the job.",
          "put the secret alone in that file, on one line in UTF-8, at the same path on every machine, and let the process's user read it");

  private static final int MAX_BYTES = 64 << 10;
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /**
   * Reads the file now. A byte order mark and final line breaks are no part of the secret, and
   * spaces are.
   */
  public Secret read() {
    String text =
        decode(bytes()).replaceFirst("\\A" + BYTE_ORDER_MARK, "").replaceFirst("[\\r\\n]++\\z", "");
    if (text.isEmpty()) {
      throw unusable("is empty");
    }
    if (text.contains("\n") || text.contains("\r")) {
      throw unusable("has more than one line");
    }
    if (text.contains("\0")) {
      throw unusable("is not text in UTF-8");
    }
    return new Secret(text);
  }

  @Override
  public String reveal() {
    return read().reveal();
  }

  private byte[] bytes() {
    Path file = Path.of(path);
    try {
      // A pipe would block, and could be read only once.
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      if (!found.isRegularFile()) {
        throw unusable(found.isDirectory() ? "is a folder" : "is not a regular file");
      }
      if (found.size() > MAX_BYTES) {
        throw unusable("is larger than " + ByteSizeText.text(MAX_BYTES));
      }
      return Files.readAllBytes(file);
    } catch (NoSuchFileException e) {
      throw unusable("does not exist").because(e);
    } catch (IOException e) {
      throw unusable("cannot be read by the user " + System.getProperty("user.name")).because(e);
    }
  }

  private String decode(byte[] bytes) {
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw unusable("is not text in UTF-8").because(e);
    }
  }

  private UrutauException unusable(String problem) {
    return UNUSABLE.error(path, key, problem);
  }
}
