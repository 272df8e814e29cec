export * from 'acpx/runtime'
