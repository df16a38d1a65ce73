package io.urutau.source;

import io.urutau.row.RowBuilder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** Makes the text for {@link RowBuilder#setUnfit(int, String, String)} from a server's bytes. */
public final class UnfitText {
  private UnfitText() {}

  /** Bytes that are not UTF-8 are given as hex digits. */
  public static String of(byte[] bytes, int start, int end) {
    return Utf8Validator.isValid(bytes, start, end - start)
        ? new String(bytes, start, end - start, StandardCharsets.UTF_8)
        : HexFormat.of().formatHex(bytes, start, end);
  }
}
