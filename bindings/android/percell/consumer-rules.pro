# The native code finds these by name.
-keep class percell.Native { native <methods>; }
-keep class percell.Handle { long id; }
-keep class percell.Values { java.lang.Object[] sources; long[] records; }
-keep class percell.PercellException { <init>(...); }
