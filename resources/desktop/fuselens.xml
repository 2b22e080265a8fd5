<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-fuselens-graph">
    <comment>Fuselens graph</comment>
    <sub-class-of type="text/plain"/>
    <icon name="fuselens"/>
    <glob pattern="*.flg"/>
  </mime-type>
  <mime-type type="application/x-fuselens-workspace">
    <comment>Fuselens workspace</comment>
    <icon name="fuselens"/>
    <glob pattern="*.fuselens"/>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="application/x-pytorch-export">
    <comment>PyTorch exported program</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.pt2"/>
  </mime-type>
</mime-info>
